import * as z from "zod";
import { findTariff } from "../billing/catalogue.ts";
import { DEEPSEEK_MODELS } from "../billing/deepseek.ts";
import type { Tariff } from "../billing/tariff.ts";
import { InputError } from "../support/errors.ts";
import { closedObject } from "../support/schema.ts";
import { suggest } from "../support/suggest.ts";
import { type Compat, compatSchema } from "./protocols/compat.ts";
import { lookUp } from "./protocols/json.ts";
import { PROTOCOL_NAMES, type ProtocolName } from "./protocols/types.ts";
import { PROVIDERS, type Provider } from "./providers.ts";
import { resolveTariff, tariffSpecSchema } from "./tariff-source.ts";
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

const KEY_IN_FILE = "must not hold a key, since the run keeps a copy of it. Name the key's variable in api_key_env";
const NAMES_A_KEY = /^(authorization|(.*[-_])?(api[-_]?key|key|token|secret))$/i;

const name = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^\P{C}*$/u, "must not hold control characters");

const baseUrl = z
  .url({ protocol: /^https?$/, error: "must be a URL such as http://127.0.0.1:8000/v1" })
  .refine((text) => {
    const url = URL.parse(text);
    return (
      !url?.username && !url?.password && ![...(url?.searchParams.keys() ?? [])].some((it) => NAMES_A_KEY.test(it))
    );
  }, KEY_IN_FILE)
  .transform((text) => new URL(text).href.replace(/\/+$/, ""));

const modelObject = closedObject({
  id: name,
  model: name.optional(),
  protocol: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(
      z.enum(PROTOCOL_NAMES, { error: (issue) => `unknown protocol. ${suggest(`${issue.input}`, PROTOCOL_NAMES)}` }),
    )
    .optional(),
  base_url: baseUrl.optional(),
  api_key_env: z
    .string()
    .trim()
    .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, such as MY_KEY, not the key or $MY_KEY")
    .optional(),
  tariff: tariffSpecSchema.optional(),
  concurrency: z.int().positive().optional(),
  bills_after_hangup: z.boolean().optional(),
  compat: compatSchema
    .refine((compat) => !Object.keys(compat.extra_headers ?? {}).some((it) => NAMES_A_KEY.test(it)), {
      path: ["extra_headers"],
      error: KEY_IN_FILE,
    })
    .optional(),
});

export const modelSpecSchema = z.union([name, modelObject], {
  error: "must be a name such as deepseek/deepseek-v4-pro, or a mapping with id and base_url",
});

export type ModelSpec = z.output<typeof modelSpecSchema>;
type ModelObject = z.output<typeof modelObject>;

/** `currency` picks among a vendor's price lists. A spec with both `protocol` and `base_url` is never looked up. */
export async function resolveModel(spec: ModelSpec, options: { baseDir: string; currency?: string }): Promise<Model> {
  const given: ModelObject = typeof spec === "string" ? { id: spec } : spec;
  const fullName = given.model ?? given.id;
  const [, typedVendor = "", listedName = ""] = /^([^/]+)\/(.+)$/.exec(fullName) ?? [];
  const vendor = typedVendor.toLowerCase();
  const listed = given.protocol && given.base_url ? undefined : lookUp(PROVIDERS, vendor);
  const [first, ...others] = listed ? listedEndpoints(given, listed) : [ownEndpoint(given, typedVendor)];
  if (!first) {
    const spoken = listed?.protocols.map(({ protocol }) => protocol).join(", ");
    throw new InputError(`Model "${given.id}": ${vendor} does not speak ${given.protocol}. It speaks ${spoken}.`);
  }

  let tariff: Tariff | undefined;
  if (given.tariff) tariff = await resolveTariff(given.tariff, options);
  else if (listed)
    tariff = await findTariff(`${vendor === "gemini" ? "google" : vendor}/${listedName}`, options.currency);
  if (listed === PROVIDERS.deepseek && !tariff) {
    const known = DEEPSEEK_MODELS.map((model) => `deepseek/${model}`);
    throw new InputError(`Unknown model "${fullName}". ${suggest(fullName, known)} A newer model needs a tariff.`);
  }

  const model = listed === PROVIDERS.deepseek ? listedName.toLowerCase() : listed ? listedName : fullName;
  return {
    id: given.id,
    model,
    provider: listed ? vendor : null,
    endpoints: [first, ...others],
    api_key_env: given.api_key_env ?? listed?.api_key_env ?? null,
    tariff: tariff ?? null,
    concurrency: given.concurrency ?? listed?.concurrency?.(model) ?? null,
    bills_after_hangup: given.bills_after_hangup ?? listed?.bills_after_hangup ?? first.protocol === "gemini",
  };
}

function listedEndpoints(given: ModelObject, provider: Provider): Endpoint[] {
  const url = given.base_url ?? provider.base_url;
  return provider.protocols
    .filter(({ protocol, lossy }) => (given.protocol ? protocol === given.protocol : !lossy))
    .map(({ protocol, base, compat }) => ({
      protocol,
      base_url: base?.(url) ?? url,
      compat: { ...compat, ...given.compat },
    }));
}

function ownEndpoint({ id, protocol = "openai-chat", base_url, compat = {} }: ModelObject, vendor: string): Endpoint {
  if (base_url) return { protocol, base_url, compat };
  const vendors = Object.keys(PROVIDERS);
  const hint = vendor
    ? `The vendor "${vendor}" is not in the catalogue. ${suggest(vendor, vendors)}`
    : `Name it as vendor/model, with one of ${vendors.join(", ")}.`;
  throw new InputError(`Unknown model "${id}". ${hint} Any other model needs a base_url.`);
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
  if (!key)
    throw new InputError(
      `Model "${id}" needs its key in the environment variable ${shown}, which is not set. Export it, or pass --env-file.`,
    );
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
