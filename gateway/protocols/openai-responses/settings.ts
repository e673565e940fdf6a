import type { Compat } from "../compat.ts";
import { count, type Json, number, object, objects, patch, patchItems, string } from "../json.ts";
import { pinDeveloperRole, wireEffort } from "../openai.ts";
import type { Pins, Settings, WireRequest } from "../types.ts";
import { effortLevel, outputCap } from "../wire.ts";

export function readSettings({ body }: WireRequest): Settings {
  return {
    model: string(body.model) ?? "",
    stream: body.stream === true,
    choices: 1,
    maxOutputTokens: count(body.max_output_tokens),
    temperature: number(body.temperature),
    top_p: number(body.top_p),
    effort: effortLevel(object((objects(body.input).findLast(isEffortUpdate) ?? body).reasoning).effort),
  };
}

/** Items that change the effort in mid-conversation. The last one wins over the request's own. */
function isEffortUpdate({ type, reasoning }: Json): boolean {
  return type === "configuration_update" && Boolean(object(reasoning).effort);
}

export function pin(request: WireRequest, pins: Pins, compat: Compat): boolean {
  const { body } = request;
  if (request.kind === "count-tokens") return patch(body, { model: pins.model });
  const extended = patch(body, compat.extra_body ?? {});
  const renamed = pinDeveloperRole(body, "input", compat);
  const effort = pins.effort && wireEffort(pins.effort.toLowerCase());
  const updated = patchItems(body, "input", isEffortUpdate, { reasoning: { effort } });
  const pinned = patch(body, {
    model: pins.model,
    temperature: pins.temperature,
    top_p: pins.top_p,
    max_output_tokens: outputCap(count(body.max_output_tokens), pins, compat),
    reasoning: compat.thinking_format === "none" ? null : { effort },
    // DeepSeek's `user_id` is called `user` in this protocol.
    ...(compat.cache_id_field && { [compat.cache_id_field === "user_id" ? "user" : "prompt_cache_key"]: pins.cacheId }),
  });
  return extended || renamed || updated || pinned;
}
