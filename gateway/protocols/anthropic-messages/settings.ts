import type { Compat } from "../compat.ts";
import { count, type Json, number, object, objects, patch, patchItems, string } from "../json.ts";
import type { Pins, Settings, WireRequest } from "../types.ts";
import { effortLevel, levelOfBudget, levelToWrite, outputCap, thinkingBudget } from "../wire.ts";

const MIN_THINKING_BUDGET = 1024;

/** A system message may set the effort for the rest of the conversation. */
function isEffortChange(message: Json): boolean {
  return Boolean(object(message.output_config).effort);
}

export function readSettings({ body }: WireRequest): Settings {
  const thinking = object(body.thinking);
  const level = effortLevel(object((objects(body.messages).findLast(isEffortChange) ?? body).output_config).effort);
  return {
    model: string(body.model) ?? "",
    stream: body.stream === true,
    choices: 1,
    maxOutputTokens: count(body.max_tokens),
    temperature: number(body.temperature),
    top_p: number(body.top_p),
    effort: thinking.type === "disabled" ? "off" : (level ?? levelOfBudget(count(thinking.budget_tokens))),
  };
}

export function pin(request: WireRequest, pins: Pins, compat: Compat): boolean {
  const { body } = request;
  if (request.kind === "count-tokens") return patch(body, { model: pins.model });
  const extended = patch(body, compat.extra_body ?? {});
  const asked = readSettings(request);
  const cap = outputCap(asked.maxOutputTokens, pins, compat);
  const level = levelToWrite(asked, "budget_tokens" in object(body.thinking), pins, compat);
  const effort = effortFields(body, level, compat);
  const changes = [
    patch(body, {
      model: pins.model,
      temperature: pins.temperature,
      top_p: pins.top_p,
      max_tokens: cap,
      metadata: compat.cache_id_field === "user_id" ? { user_id: pins.cacheId } : undefined,
      ...effort,
    }),
    patchItems(body, "messages", isEffortChange, { output_config: effort.output_config }),
  ];
  if (!extended && !changes.includes(true)) return false;
  fitThinking(body);
  return true;
}

function effortFields(body: Json, level: string | undefined, { thinking_format: format }: Compat): Json {
  const noLevel = { output_config: { effort: null } };
  if (format === "none") return { ...noLevel, thinking: null };
  if (level === undefined) return {};
  if (level === "off") return { ...noLevel, thinking: { type: "disabled", budget_tokens: null, display: null } };
  if (format === "budget") {
    return { ...noLevel, thinking: { type: "enabled", budget_tokens: thinkingBudget(level) } };
  }
  const type = format === "deepseek" ? "enabled" : "adaptive";
  return { output_config: { effort: level }, thinking: isThinking(body) ? undefined : { type } };
}

function isThinking(body: Json): boolean {
  return (object(body.thinking).type ?? "disabled") !== "disabled";
}

/** Anthropic refuses a thinking budget that reaches the output cap, and rules about thinking that is off. */
function fitThinking(body: Json): void {
  const budget = count(object(body.thinking).budget_tokens);
  const cap = count(body.max_tokens);
  if (budget !== undefined && cap !== undefined && budget >= cap) {
    patch(body, { thinking: { budget_tokens: Math.max(cap - 1, MIN_THINKING_BUDGET) } });
  }
  const { edits } = object(body.context_management);
  if (edits && !isThinking(body)) patch(body, { context_management: { edits: editsBesidesThinking(body) } });
}

export function editsBesidesThinking(body: Json): Json[] {
  return objects(object(body.context_management).edits).filter(
    ({ type }) => !string(type)?.startsWith("clear_thinking"),
  );
}
