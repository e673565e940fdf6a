// The profiles of a grid: those that it names and ablates, at every value that it sweeps.
import { at, readStack } from "../profiles/layers.ts";
import type { Profile } from "../profiles/types.ts";
import { ablated, resolveVariant, swept, type Variant } from "../profiles/variants.ts";
import { InputError } from "../support/errors.ts";
import type { Locate } from "../support/schema.ts";
import type { Grid, GridKey } from "./grid.ts";

const MAX_PROFILES = 10_000;

/** Undefined when the grid says nothing of profiles. */
export function profilesOf(grid: Grid): Profile[] | undefined {
  const { profiles, ablate, sweep = {} } = grid.settings;
  const under =
    (key: GridKey, ...path: PropertyKey[]): Locate =>
    (inner) =>
      grid.locate(key, ...path, ...inner);
  const sweeps = [
    ...(["effort", "temperature", "top_p"] as const).flatMap((setting) => {
      const values = grid.settings[setting];
      if (values && setting in sweep) throw new InputError(`${grid.locate(setting)}: ${setting} is swept twice.`);
      return values ? [{ setting, values, locate: under(setting) }] : [];
    }),
    ...Object.entries(sweep).map(([setting, values]) => ({ setting, values, locate: under("sweep", setting) })),
  ];
  if (!profiles && !ablate && sweeps.length === 0) return undefined;

  let variants: Variant[] = [];
  for (const [index, spec] of (profiles ?? (ablate ? [] : ["standard"])).entries()) {
    const place = grid.locate("profiles", index);
    variants.push(at(place, () => readStack(spec, grid.baseDir("profiles"))));
  }
  for (const [index, written] of [ablate ?? []].flat().entries()) {
    const locate = Array.isArray(ablate) ? under("ablate", index) : under("ablate");
    const [base, ...others] = ablated(written, grid.baseDir("ablate"), locate);
    const isNamed = variants.some(({ name, file }) => name === base?.name && file === base.file);
    variants.push(...(base && !isNamed ? [base] : []), ...others);
  }
  for (const { setting, values, locate } of sweeps) {
    if (variants.length * values.length > MAX_PROFILES) {
      throw new InputError(`${locate([])}: this makes more than ${MAX_PROFILES} profiles.`);
    }
    variants = variants.flatMap((it) => swept(it, setting, values, grid.baseDir("sweep"), locate));
  }

  const names = new Set<string>();
  for (const { name, layers } of variants) {
    // Their results would be pooled.
    if (names.has(name)) {
      const place = layers.at(-1)?.label.startsWith(grid.source) ? layers.at(-1)?.label : grid.locate("profiles");
      throw new InputError(`${place}: "${name}" is among the profiles twice.`);
    }
    names.add(name);
  }
  return variants.map(resolveVariant);
}
