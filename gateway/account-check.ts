// Some vendors refuse a closed account with a 400, in words of their own. A plain request tells that from a bad request.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { RequestRecord } from "../results/record.ts";
import { orAfter } from "../support/deadline.ts";
import type { Door } from "./door.ts";
import { LONG_SILENCE_MS, type Outcome } from "./ending.ts";
import { endpointFor, type Model } from "./models.ts";
import { post, question } from "./post.ts";
import { CHECK_PATH } from "./recorded.ts";
import type { Ending } from "./types.ts";

const PROMPT = "This is harnessgrid's check that the account works. Reply with OK.";

export interface Check {
  door: Door;
  model: Model;
  /** The attempt's requests so far. */
  rows: RequestRecord[];
  /** Meters and records the check like any other request. */
  serve(request: IncomingMessage, response: ServerResponse, gone: AbortSignal): Promise<Outcome>;
  interrupt: AbortSignal;
}

/** The provider's fault that explains `rejection`. Undefined if the harness's request was to blame. */
export async function checkAccount(check: Check, rejection: string): Promise<Ending | undefined> {
  const outcome = await send(check).catch(() => undefined);
  if (outcome?.kind === "fault") return { label: "provider", detail: outcome.detail, permanent: outcome.permanent };
  if (!outcome || outcome.kind === "abandoned") {
    return { label: "provider", detail: `A plain request got no reply after this: ${rejection}`, permanent: false };
  }
  const isAlike = outcome.kind === "rejected" && wordsOf(outcome.detail) === wordsOf(rejection);
  return isAlike ? { label: "provider", detail: rejection, permanent: true } : undefined;
}

/** The provider's own, less the ids and times that differ from one request to the next. */
function wordsOf(detail: string): string {
  return detail.slice(detail.indexOf(": ")).replace(/\S+/g, (word) => (/\d/.test(word) ? "" : word));
}

async function send({ door, model, rows, serve, interrupt }: Check): Promise<Outcome | undefined> {
  const signal = orAfter(LONG_SILENCE_MS, interrupt);
  let served: Promise<Outcome> | undefined;
  const pass = door.issue(async (incoming, response) => {
    served = serve(incoming, response, signal);
    await served;
    if (signal.aborted) response.destroy();
  });
  // With the protocol and cap of a request that was answered, neither is a reason to refuse it.
  const accepted = rows.find(({ error, replayed }) => !error && !replayed) ?? rows.at(-1);
  const endpoint = endpointFor(model, accepted?.upstream_protocol ?? "");
  const asked = question("", PROMPT, { model: model.model, maxOutputTokens: accepted?.max_output_tokens ?? undefined });
  // The connection is only the way in, so how it ends does not matter. What the provider did is in `served`.
  const response = await post({ endpoint, origin: pass.origin + CHECK_PATH, token: pass.token }, asked).catch(
    () => undefined,
  );
  response?.resume();
  return Promise.resolve(served).finally(pass.revoke);
}
