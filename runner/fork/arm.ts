// The model and the profile that a fork goes on with.
import type { Model } from "../../gateway/models.ts";
import { lookUp } from "../../gateway/protocols/json.ts";
import { PROVIDERS } from "../../gateway/providers.ts";
import { resolveModel } from "../../gateway/resolve-model.ts";
import { loadProfile } from "../../profiles/load.ts";
import { restoreProfile } from "../../profiles/record.ts";
import type { Profile } from "../../profiles/types.ts";
import type { Run } from "../../results/runs.ts";
import { InputError } from "../../support/errors.ts";
import type { Task } from "../../tasks/types.ts";
import { type Arm, crossAxes } from "../cells.ts";
import { readGrid } from "../grid.ts";

export interface Changes {
  model: string | undefined;
  profile: string | undefined;
  /** A grid file whose models `model` may name. */
  grid: string | undefined;
  trust?: boolean | undefined;
}

export async function forkedArm(run: Run, from: Arm, changes: Changes): Promise<Arm> {
  const models = [await modelOf(run, changes.model ?? from.cell.model, from, changes)];
  const profiles = [changes.profile === undefined ? from.profile : profileOf(run, changes.profile, changes)];
  const axes = { models, harnesses: [from.harness], profiles };
  const { arms, leftOut } = crossAxes(axes, from.profile.limits);
  if (!arms[0]) throw new InputError(`--profile: ${leftOut[0]?.reason}.`);
  return arms[0];
}

function profileOf({ dir, manifest }: Run, name: string, { trust = false }: Changes): Profile {
  const record = lookUp(manifest.profiles, name);
  return record ? restoreProfile(dir, record, trust) : loadProfile(name, ".");
}

async function modelOf({ manifest }: Run, id: string, from: Arm, { grid: file, trust }: Changes): Promise<Model> {
  const currency = from.link?.model.tariff?.currency ?? "USD";
  const grid = file === undefined ? undefined : readGrid(file, {});
  const spec = grid?.settings.models?.find((it) => (typeof it === "string" ? it : it.id) === id);
  if (grid && spec) return resolveModel(spec, { baseDir: grid.baseDir("models"), currency });

  const recorded = lookUp(manifest.models, id) as Model | undefined;
  return recorded ? trusted(recorded, trust) : resolveModel(id, { baseDir: ".", currency });
}

/** The judge that graded the parent, so that the fork is graded alike. */
export function forkedJudge({ manifest }: Run, task: Task, { trust }: Changes): Model | undefined {
  return task.judge && manifest.judge ? trusted(manifest.judge as unknown as Model, trust) : undefined;
}

function trusted(recorded: Model, trust = false): Model {
  if (trust || isHarmless(recorded)) return recorded;
  const risk = `would send the variable ${recorded.api_key_env} to ${recorded.endpoints[0].base_url}`;
  throw new InputError(`The run's model "${recorded.id}" ${risk}. If you trust the run, pass --trust.`);
}

/** A run folder may be someone else's, and name any variable and any address. */
function isHarmless({ api_key_env, provider, endpoints }: Model): boolean {
  const listed = lookUp(PROVIDERS, provider ?? undefined);
  const isVendor = ({ base_url }: Model["endpoints"][number]): boolean =>
    URL.parse(base_url)?.origin === URL.parse(listed?.base_url ?? "")?.origin;
  return api_key_env === null || (api_key_env === listed?.api_key_env && endpoints.every(isVendor));
}
