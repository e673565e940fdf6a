// A reply as a trajectory keeps it. A stream's framing is many times its content, so only the content is kept.
import { NO_USAGE, TOKEN_KINDS } from "../billing/usage.ts";
import { readTrajectory, type StoredExchange, type StoredRequest } from "../results/trajectory.ts";
import type { HistoryParser } from "./history-parser.ts";
import { routeRequest } from "./protocols/index.ts";
import { emptyReply } from "./protocols/reply-builder.ts";
import type { ApiError, Conversation, Part, Reply, StopReason } from "./protocols/types.ts";
import type { Relayed } from "./relay.ts";

export interface RecordedReply {
  parts: Part[];
  stop: StopReason | null;
  /** In the order of `TOKEN_KINDS`. */
  usage?: number[] | undefined;
  /** Absent for 200, and null when no response began. */
  status?: number | null | undefined;
  error?: ApiError | undefined;
  /** No whole message arrived. */
  cut?: true | undefined;
  /** The harness had left before it ended. */
  unseen?: true | undefined;
}

export type RecordedExchange = StoredExchange<RecordedReply>;

export function recordedReply({ status, reply, abandoned, untranslatable }: Relayed): RecordedReply {
  const { parts, stop, usage, error, ended } = reply;
  return {
    parts,
    stop,
    usage: usage ? TOKEN_KINDS.map((kind) => usage[kind]) : undefined,
    status: status === 200 ? undefined : status,
    error: error ?? (untranslatable ? { kind: "server", message: untranslatable } : undefined),
    cut: !ended || undefined,
    unseen: abandoned && true,
  };
}

/** The harness got all of it. */
export function isAnswer(reply: RecordedReply | null | undefined): reply is RecordedReply {
  return !!reply && !reply.cut && !reply.error && !reply.unseen && reply.stop !== "fault";
}

export function replyOf({ parts, stop, usage, error, cut }: RecordedReply): Reply {
  const counts = usage && Object.fromEntries(TOKEN_KINDS.map((kind, index) => [kind, usage[index] ?? 0]));
  return {
    ...emptyReply(),
    parts,
    stop,
    usage: counts ? { ...NO_USAGE, ...counts } : null,
    error: error ?? null,
    ended: !cut,
  };
}

/** An attempt's exchanges, one at a time, in the order that they ended. */
export function readExchanges(trajectoryPath: string): Generator<RecordedExchange> {
  return readTrajectory<RecordedReply>(trajectoryPath);
}

/** How the path of the gateway's own check of an account begins. */
export const CHECK_PATH = "/account-check";

/** Only those that the harness made, and so would make again. */
export function* readHarnessExchanges(trajectoryPath: string): Generator<RecordedExchange> {
  for (const it of readExchanges(trajectoryPath)) if (!it.received.path.startsWith(`${CHECK_PATH}/`)) yield it;
}

/** A stored request in the form that all protocols share. */
export function conversationOf({ path, body }: StoredRequest, history?: HistoryParser): Conversation {
  const routed = routeRequest(path);
  if (!routed) throw new Error(`A recorded request went to ${path}, which is no model's endpoint.`);
  return routed.protocol.readRequest({
    ...routed.route,
    body: history ? history.parse(body).value : JSON.parse(body.toString()),
  });
}
