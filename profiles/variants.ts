// Profiles that a grid makes from others, each by one more layer: a plugin more or less, or a value of a setting.
import * as z from "zod";
import { InputError } from "../support/errors.ts";
import { checked, closedObject, type Locate, oneOrMore } from "../support/schema.ts";
import { suggest } from "../support/suggest.ts";
import { at, readStack, type Stack } from "./layers.ts";
import { resolveStack } from "./load.ts";
import { switchesOf } from "./plugin-layers.ts";
import { limitsSchema, pluginsSchema, profileSchema, type Written } from "./schema.ts";
import type { Profile } from "./types.ts";

type Value = string | number;

const values = oneOrMore(z.union([z.string(), z.number()], "must be text or a number"), { mayBeEmpty: false });
const ablationSchema = closedObject({
  base: z.string().trim().min(1),
  add: pluginsSchema.optional(),
  remove: oneOrMore(z.string().trim().min(1)).optional(),
});

/** The keys of a grid. */
export const VARIANT_KEYS = {
  effort: values.optional(),
  temperature: values.optional(),
  top_p: values.optional(),
  sweep: z.record(z.string(), values).optional(),
  ablate: z
    .union([ablationSchema, z.array(ablationSchema).min(1)], "must be like `{ base: minimal, add: [todo] }`")
    .optional(),
};

export interface Variant extends Stack, Pick<Profile, "ablation" | "sweep"> {}

export function resolveVariant({ ablation, sweep, ...stack }: Variant): Profile {
  return { ...resolveStack(stack), ...(ablation && { ablation }), ...(sweep && { sweep }) };
}

function withLayer(stack: Variant, suffix: string, written: Written, dir: string, place: string): Variant {
  const layer = { label: place, dir, written, locate: () => place };
  return { ...stack, name: stack.name + suffix, layers: [...stack.layers, layer] };
}

/** The base, and one profile for each plugin. */
export function ablated(written: z.output<typeof ablationSchema>, dir: string, locate: Locate): Variant[] {
  const base = at(locate(["base"]), () => readStack(written.base, dir));
  const { plugins: own, skills } = resolveStack(base);
  const has = own.map(({ id }) => id);
  const variants = (["add", "remove"] as const).flatMap((change) =>
    switchesOf(written[change]).map(({ key, id, value, path }): Variant => {
      const place = locate([change, ...path]);
      const isAdded = change === "add";
      // The two arms would be the same agent.
      if (id === "mcp" || (id === "skills" && skills)) {
        const key = id === "mcp" ? "mcp_servers" : "skills";
        throw new InputError(
          `${place}: "${id}" is on wherever there are ${key}. Compare profiles with and without those.`,
        );
      }
      if (isAdded && value === false) throw new InputError(`${place}: to take "${id}" away, list it under "remove".`);
      if (isAdded && has.includes(id)) throw new InputError(`${place}: ${base.name} has "${id}" already.`);
      if (!isAdded && !has.includes(id))
        throw new InputError(`${place}: ${base.name} has no "${id}". ${suggest(id, has)}`);
      const plugins = isAdded ? { [key]: value } : { [id]: false };
      const variant = withLayer(base, `${isAdded ? "+" : "-"}${id}`, { plugins }, dir, place);
      return { ...variant, ablation: { base: base.name, plugin: id, change } };
    }),
  );
  if (variants.length === 0) throw new InputError(`${locate([])}: names no plugin to "add" or "remove".`);
  return [base, ...variants];
}

/** One profile for each value. An ablation is then set against its base at the same value. */
export function swept(stack: Variant, setting: string, list: Value[], dir: string, locate: Locate): Variant[] {
  const path = pathOf(setting, stack, locate([]));
  return list.map((typed, index) => {
    const place = locate([index]);
    const nested = path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), typed);
    const written = checked(profileSchema, nested, () => place);
    const value = setting === "effort" ? String(written.effort) : typed;
    const suffix = `@${setting.replace(/^(limits|plugins)\./, "")}=${String(value).replaceAll(" ", "")}`;
    const { ablation, sweep = { profile: stack.name, values: {} } } = stack;
    return {
      ...withLayer(stack, suffix, written, dir, place),
      ablation: ablation && { ...ablation, base: ablation.base + suffix },
      sweep: { profile: sweep.profile, values: { ...sweep.values, [setting]: value } },
    };
  });
}

function pathOf(setting: string, stack: Stack, place: string): string[] {
  const path = setting.split(".");
  const [head, id = ""] = path;
  if (head === "plugins" && path.length === 3) {
    const has = resolveStack(stack).plugins.map((it) => it.id);
    if (has.includes(id)) return path;
    throw new InputError(`${place}: ${stack.name} has no plugin "${id}". ${suggest(id, has)}`);
  }
  const known = ["effort", "temperature", "top_p", ...Object.keys(limitsSchema.shape).map((key) => `limits.${key}`)];
  if (known.includes(setting)) return path;
  throw new InputError(`${place}: "${setting}" cannot be swept. ${suggest(setting, [...known, "plugins.ID.SETTING"])}`);
}
