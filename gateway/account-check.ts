// Some vendors refuse a closed account with a 400, in words of their own. A plain request tells that from a bad request.
import { Clock } from "../support/clock.ts";
import { Delivery, type SessionParts } from "./delivery.ts";
import type { Door } from "./door.ts";
import { LONG_SILENCE_MS, type Outcome } from "./ending.ts";
import { headersToProvider } from "./headers.ts";
import type { Incoming, Intake } from "./intake.ts";
import { endpointFor } from "./models.ts";
import type { Outbound } from "./outbound.ts";
import { post, question } from "./post.ts";
import { CHECK_PATH } from "./recorded.ts";
import { Refusal } from "./refusal.ts";
import type { Ending } from "./types.ts";

const PROMPT = "This is harnessgrid's check that the account works. Reply with OK.";

/** How the harness asks. The check asks likewise, or it might be refused for a reason of its own. */
export interface Manner extends Pick<Outbound, "protocol" | "headers" | "settings"> {
  capField: "max_tokens" | "max_completion_tokens";
}

export interface Check {
  session: SessionParts;
  door: Door;
  intake: Intake;
  manner: Manner;
  interrupt: AbortSignal;
}

export function mannerOf(incoming: Incoming, { protocol, headers, settings }: Outbound): Manner {
  const capField = incoming.parsed().wire.body.max_completion_tokens ? "max_completion_tokens" : "max_tokens";
  return { protocol, headers: headersToProvider(headers), settings, capField };
}

/** What leaves the attempt without a grade. Undefined if the harness's request was to blame for `rejection`. */
export async function checkAccount(check: Check, rejection: string): Promise<Ending | undefined> {
  const stopper = new AbortController();
  const refusal = (): Refusal => new Refusal(402, "The check has ended.");
  const stop = (ending: Ending): Refusal => {
    stopper.abort(ending);
    return refusal();
  };
  // A delivery of its own keeps it out of the trial's limits and clocks.
  const delivery = new Delivery({ ...check.session, stopped: stopper.signal, stop, refusal });
  const outcome = await send(check, delivery).catch(() => undefined);

  if (outcome?.kind === "rejected" && wordsOf(outcome.detail) === wordsOf(rejection)) {
    check.session.lane.health.giveUp(rejection);
    return { label: "provider", detail: rejection, permanent: true };
  }
  // A closed account is billed for nothing, and refuses every request alike.
  if (delivery.used.tokens > 0 || (outcome?.kind === "fault" && outcome.permanent)) return undefined;
  if (outcome?.kind === "fault") return { label: "provider", detail: outcome.detail, permanent: false };
  if (outcome && outcome.kind !== "abandoned") return undefined;
  if (stopper.signal.aborted) return stopper.signal.reason as Ending;
  return { label: "provider", detail: `A plain request got no reply after this: ${rejection}`, permanent: false };
}

/** The status and the provider's words, less the ids and times that differ from one request to the next. */
function wordsOf(detail: string): string {
  const start = detail.indexOf(": ") + 2;
  const words = detail.slice(start).replace(/[\w+/=.:-]+/g, (word) => (/\d/.test(word) ? "" : word));
  return /\p{L}/u.test(words) ? detail.slice(0, start) + words : detail;
}

async function send(check: Check, delivery: Delivery): Promise<Outcome | undefined> {
  const { model, conversations, outfitter } = check.session;
  const clock = new Clock(LONG_SILENCE_MS, () => delivery.queuedMs);
  const gone = AbortSignal.any([clock.expired, check.interrupt]);
  let served: Promise<Outcome> | undefined;
  const pass = check.door.issue(async (request, response) => {
    const incoming = await check.intake.read(request, response);
    const thread = conversations.observe(incoming.parsed().conversation, true, "account check");
    served = delivery.deliver({ incoming, thread, response, gone }, outfitter.prepare(incoming));
    await served;
    if (gone.aborted) response.destroy();
  });
  const { protocol, headers, settings, capField } = check.manner;
  const compat = { max_tokens_field: capField, ...endpointFor(model, protocol.name).compat };
  const address = {
    endpoint: { protocol: protocol.name, compat },
    origin: pass.origin + CHECK_PATH,
    token: pass.token,
  };
  const { stream, maxOutputTokens } = settings;
  try {
    const asked = question("", PROMPT, { model: model.model, stream, maxOutputTokens });
    // The connection is only the way in, so how it ends does not matter. What the provider did is in `served`.
    (await post(address, asked, { headers }).catch(() => undefined))?.resume();
    return await served;
  } finally {
    clock.stop();
    pass.revoke();
  }
}
