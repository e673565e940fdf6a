import type { Tariff } from "../billing/tariff.ts";
import { InputError } from "../support/errors.ts";
import type { Compat } from "./protocols/compat.ts";
import { lookUp } from "./protocols/json.ts";
import type { ProtocolName } from "./protocols/types.ts";
import type { Pins } from "./types.ts";

export interface Endpoint {
  protocol: ProtocolName;
  base_url: string;
  compat: Compat;
}

/** Plain JSON. It names the variable that holds its key, and never holds the key. */
export interface Model {
  /** The name in results. */
  id: string;
  /** The name sent upstream, which is also the name to give a harness. */
  model: string;
  /** Its vendor in the catalogue. */
  provider: string | null;
  /** One per protocol that it speaks. Any other protocol is translated to the first. */
  endpoints: [Endpoint, ...Endpoint[]];
  api_key_env: string | null;
  tariff: Tariff | null;
  /** The most requests in flight at once. */
  concurrency: number | null;
  bills_after_hangup: boolean;
}

export function endpointFor(model: Model, protocol: string): Endpoint {
  return model.endpoints.find((endpoint) => endpoint.protocol === protocol) ?? model.endpoints[0];
}

/** Whether a harness that speaks `protocol` reaches the model only through translation. */
export function isTranslated(model: Model, protocol: string): boolean {
  return endpointFor(model, protocol).protocol !== protocol;
}

/** The model's key, or undefined if it needs none. */
export function requireKey({ id, api_key_env: variable }: Model): string | undefined {
  if (variable === null) return undefined;
  // A file of variables with CRLF line ends leaves a carriage return on each value.
  const key = process.env[variable]?.trim();
  // Some keys look like names, and one pasted in place of the name must not be printed.
  const shown = /^(?=.*[a-z])(?=.*\d).{24,}$/.test(variable) ? `${variable.slice(0, 4)}…` : variable;
  if (!key) {
    const lack =
      key === undefined
        ? "is not set. Export it, or pass --env-file"
        : "is empty. An exported variable wins over --env-file, even an empty one";
    throw new InputError(`Model "${id}" needs its key in the environment variable ${shown}, which ${lack}.`);
  }
  if (/[^!-~]|^["']/.test(key)) {
    throw new InputError(
      `${shown} cannot be the key of model "${id}": it holds a quote, a space, a line break or a character outside ASCII.`,
    );
  }
  return key;
}

/** Refuses a model whose spend cannot be held to an amount of money, in `currency` if one is given. */
export function requirePrice({ id, tariff }: Model, currency?: string): void {
  if (!tariff)
    throw new InputError(
      `Model "${id}" has no price, so it cannot run under a budget. Give it a tariff, per million tokens, as in "tariff: { currency: USD, input: 3, output: 15 }".`,
    );
  if (currency !== undefined && tariff.currency !== currency) {
    throw new InputError(
      `Model "${id}" is priced in ${tariff.currency} and the budget is in ${currency}. Currencies are never converted.`,
    );
  }
}

/** The pins that this model's vendor is known to ignore, merge or refuse, a sentence each. */
export function pinWarnings(model: Model, { effort, temperature, top_p }: Pins): string[] {
  const sampling = Object.entries({ temperature, top_p }).flatMap(([pin, value]) => (value === undefined ? [] : [pin]));
  const thinks = effort !== "off" && effort !== "none";
  const warnings: string[] = [];
  if (effort && model.endpoints[0].compat.thinking_format === "none") warnings.push("is never sent an effort");
  if (model.provider === "deepseek") {
    const sameAs = lookUp({ minimal: "low", medium: "high", xhigh: "high" }, effort);
    if (sameAs) warnings.push(`treats effort ${effort} as ${sameAs}`);
    if (temperature !== undefined && thinks) warnings.push("ignores temperature while it thinks");
    if (top_p !== undefined && !model.model.includes("flash")) {
      if (thinks) warnings.push("ignores top_p while it thinks");
    } else if (top_p !== undefined && (!thinks || top_p < 0.95)) {
      warnings.push(thinks ? "raises top_p to 0.95 while it thinks" : "ignores top_p unless it thinks");
    }
  } else if (sampling.length > 0 && model.provider && model.provider !== "openrouter" && thinks) {
    warnings.push(`may ignore or refuse ${sampling.join(" and ")}, as its vendor's reasoning models do`);
  }
  return warnings.map((warning) => `Model "${model.id}" ${warning}.`);
}
