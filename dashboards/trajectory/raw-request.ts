import type { Entry, Head, TrajectoryDecoder } from "../../results/trajectory-decoder.ts";
import type { RawRequest } from "./types.ts";

/** Gives a line of a trajectory to the decoder, and returns request number `wanted` once that has been read. */
export function readUpTo(
  wanted: number,
  decoder: TrajectoryDecoder<Uint8Array, unknown>,
  entry: Entry,
): RawRequest | undefined {
  decoder.read(entry);
  const exchange = decoder.open.get(wanted);
  if (!exchange) return undefined;
  const [received, sent] = [asText(exchange.received), asText(exchange.sent)];
  return { received, sent: sent.body === received.body ? undefined : sent };
}

function asText({ body, ...head }: Head & { body: Uint8Array }): Head & { body: string } {
  return { ...head, body: new TextDecoder().decode(body) };
}
