import { findTariff } from "../billing/catalogue.ts";
import { DEEPSEEK_MODELS } from "../billing/deepseek.ts";
import type { Tariff } from "../billing/tariff.ts";
import { InputError } from "../support/errors.ts";
import { suggest } from "../support/suggest.ts";
import type { ModelObject, ModelSpec } from "./model-spec.ts";
import type { Endpoint, Model } from "./models.ts";
import { lookUp } from "./protocols/json.ts";
import { PROVIDERS, type Provider } from "./providers.ts";
import { resolveTariff } from "./tariff-source.ts";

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
