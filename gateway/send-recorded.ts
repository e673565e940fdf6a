import type { ServerResponse } from "node:http";
import { STATUS_OF } from "./protocols/errors.ts";
import type { Conversation, Protocol } from "./protocols/types.ts";
import { type RecordedReply, replyOf } from "./recorded.ts";
import { breakOff, sendError } from "./refusal.ts";

/** Gives a harness a recorded reply, or the failure that it was, in the form that `conversation` asks for. */
export function sendRecorded(
  recorded: RecordedReply,
  protocol: Protocol,
  conversation: Conversation,
  response: ServerResponse,
): void {
  const reply = replyOf(recorded);
  const { error, ended } = reply;
  const { status = 200 } = recorded;
  if (status === 200 && conversation.settings.stream) {
    const writer = protocol.streamWriter(conversation);
    response.writeHead(200, { "content-type": "text/event-stream" }).write(writer.start(reply));
    for (const part of reply.parts) if (part.type !== "tool-result") response.write(writer.write(part));
    if (error || ended) response.end(error ? writer.fail(error) : writer.end(reply));
    else breakOff(response);
  } else if (ended && !error) {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(protocol.writeReply(reply, conversation)));
  } else {
    const failure = error ?? { kind: "server", message: "The recorded request had no whole reply." };
    sendError(response, status !== null && status >= 400 ? status : STATUS_OF[failure.kind], failure);
  }
}
