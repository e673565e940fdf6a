import type { Compat } from "../compat.ts";
import { count, type Json, number, patch } from "../json.ts";
import type { Pins, Settings, WireRequest } from "../types.ts";
import { effortLevel, levelOfBudget, levelToWrite, outputCap, thinkingBudget } from "../wire.ts";
import { fields } from "./fields.ts";

export function generationConfig(body: Json): Json {
  return fields(body.generationConfig ?? body.generation_config);
}

export function readSettings({ body, model = "", stream = false }: WireRequest): Settings {
  const config = generationConfig(body);
  const thinking = fields(config.thinkingConfig);
  const level = thinking.thinkingLevel === "THINKING_LEVEL_UNSPECIFIED" ? undefined : thinking.thinkingLevel;
  return {
    model,
    stream,
    choices: count(config.candidateCount) || 1,
    maxOutputTokens: count(config.maxOutputTokens),
    temperature: number(config.temperature),
    top_p: number(config.topP),
    effort: effortLevel(level) ?? levelOfBudget(count(thinking.thinkingBudget)),
  };
}

export function pin(request: WireRequest, pins: Pins, compat: Compat): boolean {
  const { body } = request;
  request.model = pins.model.replace(/^models\//, "");
  const renamed = { model: `models/${request.model}` };
  if (request.kind === "count-tokens") {
    return patch(body, { generateContentRequest: body.generateContentRequest ? renamed : undefined });
  }
  const extended = patch(body, { ...(body.model ? renamed : {}), ...compat.extra_body });
  const asked = readSettings(request);
  // One spelling of each field, so that the harness's cannot stand beside the pinned one.
  const config = { ...generationConfig(body) };
  if (config.thinkingConfig) config.thinkingConfig = fields(config.thinkingConfig);
  const level = levelToWrite(asked, "thinkingBudget" in fields(config.thinkingConfig), pins, compat);
  const pinned = patch(config, {
    temperature: pins.temperature,
    topP: pins.top_p,
    maxOutputTokens: outputCap(asked.maxOutputTokens, pins, compat),
    thinkingConfig: thinkingConfig(level, compat),
  });
  if (pinned) {
    delete body.generation_config;
    body.generationConfig = config;
  }
  return extended || pinned;
}

function thinkingConfig(level: string | undefined, { thinking_format: format }: Compat): Json | null | undefined {
  if (format === "none") return null;
  if (level === undefined) return undefined;
  if (level === "off") return { thinkingLevel: null, thinkingBudget: 0, includeThoughts: null };
  if (format === "budget") return { thinkingLevel: null, thinkingBudget: thinkingBudget(level) };
  return { thinkingLevel: level.toUpperCase(), thinkingBudget: null };
}
