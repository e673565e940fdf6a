import type { Compat } from "../compat.ts";
import { count, isObject, type Json, number, object, patch, string } from "../json.ts";
import { pinDeveloperRole, wireEffort } from "../openai.ts";
import type { Pins, Settings, WireRequest } from "../types.ts";
import { effortLevel, outputCap } from "../wire.ts";

const CAP_FIELDS = ["max_tokens", "max_completion_tokens"];

export function readSettings({ body }: WireRequest): Settings {
  const caps = CAP_FIELDS.flatMap((field) => count(body[field]) ?? []);
  const isOff =
    object(body.thinking).type === "disabled" ||
    body.enable_thinking === false ||
    object(body.chat_template_kwargs).enable_thinking === false;
  return {
    model: string(body.model) ?? "",
    stream: body.stream === true,
    choices: count(body.n) || 1,
    maxOutputTokens: caps.length > 0 ? Math.max(...caps) : undefined,
    temperature: number(body.temperature),
    top_p: number(body.top_p),
    effort: isOff ? "off" : effortLevel(body.reasoning_effort ?? object(body.reasoning).effort),
  };
}

export function pin(request: WireRequest, pins: Pins, compat: Compat): boolean {
  const { body } = request;
  const extended = patch(body, compat.extra_body ?? {});
  const renamed = pinDeveloperRole(body, "messages", compat);
  const asked = readSettings(request);
  const pinned = patch(body, {
    model: pins.model,
    temperature: pins.temperature,
    top_p: pins.top_p,
    // DeepSeek refuses this field in a request that is not streamed.
    stream_options: asked.stream ? { include_usage: true } : undefined,
    ...capFields(body, outputCap(asked.maxOutputTokens, pins, compat), compat),
    ...effortFields(body, effortLevel(pins.effort) ?? (compat.thinking_format && asked.effort), compat),
    ...(compat.cache_id_field && { [compat.cache_id_field]: pins.cacheId }),
  });
  return extended || renamed || pinned;
}

function capFields(body: Json, cap: number | undefined, compat: Compat): Json {
  if (cap === undefined) return {};
  const field = compat.max_tokens_field ?? CAP_FIELDS.find((name) => count(body[name]) !== undefined) ?? "max_tokens";
  return { max_tokens: null, max_completion_tokens: null, [field]: cap };
}

/** One spelling of the effort goes out and every other is removed, so none can contradict it. */
function effortFields(body: Json, level: string | undefined, compat: Compat): Json {
  const format = compat.thinking_format ?? formatUsedBy(body);
  const cleared = {
    reasoning_effort: null,
    reasoning: null,
    thinking: null,
    enable_thinking: null,
    chat_template_kwargs: { enable_thinking: null },
  };
  if (format === "none") return cleared;
  if (level === undefined) return {};
  const isOn = level !== "off";
  const switched = { ...cleared, reasoning_effort: isOn ? level : null };
  switch (format) {
    case "deepseek":
      return { ...switched, thinking: { type: isOn ? "enabled" : "disabled" } };
    case "qwen":
      return { ...switched, enable_thinking: isOn };
    case "chat-template":
      return { ...switched, chat_template_kwargs: { enable_thinking: isOn } };
    case "openrouter":
      return { ...cleared, reasoning: { effort: wireEffort(level), max_tokens: null, enabled: null } };
    default:
      return { ...cleared, reasoning_effort: wireEffort(level) };
  }
}

function formatUsedBy(body: Json): Compat["thinking_format"] {
  if (isObject(body.thinking)) return "deepseek";
  if (body.enable_thinking !== undefined) return "qwen";
  return object(body.chat_template_kwargs).enable_thinking === undefined ? "effort" : "chat-template";
}
