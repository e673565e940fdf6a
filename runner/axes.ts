// Turns the names in a grid into the things that they name.
import { findHarness, type Harness, isHarnessFile } from "../adapters/index.ts";
import type { ModelSpec } from "../gateway/model-spec.ts";
import type { Model } from "../gateway/models.ts";
import { resolveModel } from "../gateway/resolve-model.ts";
import type { Profile } from "../profiles/types.ts";
import { InputError } from "../support/errors.ts";
import { findEntries, type TaskEntry } from "../tasks/find.ts";
import { selectTasks } from "../tasks/select.ts";
import type { SuitePin } from "../tasks/suites/fetch.ts";
import type { Grid, GridKey } from "./grid.ts";
import { profilesOf } from "./profile-axis.ts";

/** The model's name in the cells of a harness that calls none. */
export const NO_MODEL = "none";

export interface Axes {
  models: Model[];
  harnesses: Harness[];
  /** Undefined when the grid names none: each harness then runs its default. */
  profiles: Profile[] | undefined;
  /** Every task of the grid's sources. */
  allTasks: TaskEntry[];
  /** Those that the grid's filters keep. */
  tasks: TaskEntry[];
}

/** Picks among a vendor's price lists. */
export function currencyOf({ settings: { currency, budget, limits } }: Grid): string {
  return currency ?? budget?.currency ?? limits?.cost?.currency ?? "USD";
}

export async function resolveAxes(grid: Grid, pins: SuitePin[]): Promise<Axes> {
  const { models = [], harnesses = ["builtin"], tasks } = grid.settings;
  const currency = currencyOf(grid);
  if (!tasks)
    throw new InputError(`${grid.source}: names no tasks. Add "tasks: [starter]" to a grid, or pass -p starter.`);

  const toModel = async (spec: ModelSpec, baseDir: string): Promise<Model> => {
    const model = await resolveModel(spec, { baseDir, currency });
    if (model.id === NO_MODEL) throw new InputError(`"${NO_MODEL}" stands for no model in results. Choose another id.`);
    return model;
  };
  const axes = {
    models: await resolveEach(grid, "models", models, toModel),
    harnesses: await resolveEach(grid, "harnesses", harnesses, toHarness),
    allTasks: await resolveEach(grid, "tasks", tasks, (source, baseDir) => findEntries(source, baseDir, { pins })),
    profiles: profilesOf(grid),
  };
  return {
    ...axes,
    tasks: selectTasks(axes.allTasks, grid.settings, (key, index) =>
      grid.locate(key, ...(index === undefined ? [] : [index])),
    ),
  };
}

async function toHarness(spec: string, baseDir: string): Promise<Harness> {
  return isHarnessFile(spec) ? (await import("../adapters/own/load.ts")).loadHarness(spec, baseDir) : findHarness(spec);
}

/** Reports a fault at the place of its item, and refuses two things of one name, whose results would be pooled. */
async function resolveEach<Spec, Thing extends { id: string } | { name: string }>(
  grid: Grid,
  key: GridKey,
  specs: Spec[],
  resolve: (spec: Spec, baseDir: string) => Thing[] | Thing | Promise<Thing>,
): Promise<Thing[]> {
  const things = new Map<string, Thing>();
  for (const [index, spec] of specs.entries()) {
    try {
      for (const thing of [await resolve(spec, grid.baseDir(key))].flat() as Thing[]) {
        const name = "id" in thing ? thing.id : thing.name;
        if (things.has(name)) throw new InputError(`"${name}" is among the ${key} twice.`);
        things.set(name, thing);
      }
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${grid.locate(key, index)}: ${error.message}`) : error;
    }
  }
  return [...things.values()];
}
