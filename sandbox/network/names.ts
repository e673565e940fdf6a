import dnsPacket, { type Answer, type Packet } from "dns-packet";

const NO_SUCH_NAME = 3;
const REFUSED = 5;

/** Answers a DNS query with what `resolve` gives, never to be cached. A name that it rejects does not exist. */
export async function answerQuery(
  bytes: Buffer,
  resolve: (name: string) => Promise<string[]>,
): Promise<Buffer | undefined> {
  try {
    const { id, questions: [question] = [] }: Packet = dnsPacket.decode(bytes);
    if (!question) return undefined;
    const { name, type } = question;
    const addresses = await resolve(name).catch(() => undefined);
    const answers = (type === "A" ? (addresses ?? []) : []).map((data): Answer => ({ type: "A", name, ttl: 0, data }));
    // A bare name may be a sidecar's, which another server knows, and musl believes whichever answers first.
    const denial = name.includes(".") ? NO_SUCH_NAME : REFUSED;
    const flags = dnsPacket.RECURSION_DESIRED | dnsPacket.RECURSION_AVAILABLE | (addresses ? 0 : denial);
    return dnsPacket.encode({ type: "response", id, flags, questions: [question], answers });
  } catch {
    // As any server does with bytes that are no query.
    return undefined;
  }
}
