import { objection, requireKnownHarnesses } from "../adapters/fit.ts";
import type { Harness } from "../adapters/index.ts";
import type { Money } from "../billing/money.ts";
import { isTranslated, type Model, requirePrice } from "../gateway/models.ts";
import type { ProtocolName } from "../gateway/protocols/types.ts";
import { loadProfile } from "../profiles/load.ts";
import { secretsOfProfile } from "../profiles/mcp.ts";
import type { TrialLimits } from "../profiles/schema.ts";
import type { Profile } from "../profiles/types.ts";
import type { Cell } from "../results/record.ts";
import { InputError } from "../support/errors.ts";
import { type Axes, NO_MODEL } from "./axes.ts";

/** A cell with the things that its names stand for. */
export interface Arm {
  cell: Cell;
  harness: Harness;
  profile: Profile;
  /** Undefined for a harness that calls no model, or is unmetered. */
  link: { model: Model; protocol: ProtocolName; translated: boolean } | undefined;
}

export interface LeftOut {
  harness: string;
  profile: string;
  reason: string;
}

/** Every model × harness × profile that its harness can honour. A profile's own limits win over `limits`. */
export function crossAxes(
  { models, harnesses, profiles }: Pick<Axes, "models" | "harnesses" | "profiles">,
  limits: TrialLimits,
): { arms: Arm[]; leftOut: LeftOut[] } {
  const arms: Arm[] = [];
  const leftOut: LeftOut[] = [];
  for (const profile of profiles ?? []) {
    requireKnownHarnesses(profile, harnesses);
    // An unset variable stops the plan, and not a trial.
    const secrets = secretsOfProfile(profile);
    const key = models.find(({ api_key_env }) => api_key_env && Object.hasOwn(secrets, api_key_env))?.api_key_env;
    if (key) throw new InputError(`${profile.file}: ${key} is a model's key, which no sandbox may hold.`);
  }
  for (const harness of harnesses) {
    const { protocols, profiles: honoured, unmetered } = harness.adapter;
    const [preferred] = protocols;
    const ownDefault = honoured.slice(0, 1).map((name) => loadProfile(name, "."));
    // With no model there is nothing for a profile to change.
    for (const chosen of ((preferred || unmetered) && profiles) || ownDefault) {
      const names = { harness: harness.id, profile: chosen.name };
      const profile = { ...chosen, limits: { ...limits, ...chosen.limits } };
      const reason = objection(harness, profile);
      if (reason) {
        leftOut.push({ ...names, reason });
      } else if (preferred === undefined) {
        arms.push({ cell: { model: unmetered?.model ?? NO_MODEL, ...names }, harness, profile, link: undefined });
      } else {
        for (const model of models) {
          const protocol = protocols.find((candidate) => !isTranslated(model, candidate)) ?? preferred;
          const link = { model, protocol, translated: isTranslated(model, protocol) };
          arms.push({ cell: { model: model.id, ...names }, harness, profile, link });
        }
      }
    }
  }
  return { arms, leftOut };
}

export function modelsOf(arms: Arm[]): Model[] {
  return [...new Set(arms.flatMap(({ link }) => link?.model ?? []))];
}

/** A cap on cost holds only for a model that is priced in its currency. */
export function requirePrices(arms: Arm[], budget: Money | undefined): void {
  for (const { link, profile } of arms) {
    for (const cap of [budget, profile.limits.cost]) if (link && cap) requirePrice(link.model, cap.currency);
  }
}
