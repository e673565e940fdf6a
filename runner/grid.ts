import { dirname, parse, resolve } from "node:path";
import * as z from "zod";
import { parseCurrency, parseMoney } from "../billing/money.ts";
import { modelSpecSchema } from "../gateway/model-spec.ts";
import { limitsSchema } from "../profiles/schema.ts";
import { VARIANT_KEYS } from "../profiles/variants.ts";
import { HOST_ACCESS, SANDBOX_NAMES } from "../sandbox/types.ts";
import { checked, closedObject, keyword, oneOrMore, parsedBy } from "../support/schema.ts";
import { readYamlFile } from "../support/yaml-file.ts";
import { nameOfSource } from "../tasks/suites/source.ts";

const word = z.string().trim().min(1);

function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[], unknown> {
  return oneOrMore(item, { max: 10_000, mayBeEmpty: false });
}

export const gridSchema = closedObject({
  name: parsedBy((text) => text.trim()).optional(),
  models: listOf(modelSpecSchema).optional(),
  judge: modelSpecSchema.optional(),
  harnesses: listOf(word).optional(),
  profiles: listOf(word).optional(),
  ...VARIANT_KEYS,
  tasks: listOf(word).optional(),
  include: listOf(word).optional(),
  exclude: listOf(word).optional(),
  tags: listOf(word).optional(),
  exclude_tags: listOf(word).optional(),
  difficulty: listOf(z.preprocess(String, word)).optional(),
  sample: z.int().positive().optional(),
  max_tasks: z.int().positive().optional(),
  repeats: z.int().positive().optional(),
  seed: z.int().optional(),
  sandbox: keyword(["auto", ...SANDBOX_NAMES]).optional(),
  allow: listOf(keyword(HOST_ACCESS)).optional(),
  caps: closedObject({
    processes: z.int().min(64).max(4_194_304).optional(),
    memory_mb: z.int().min(32).optional(),
    disk_mb: z.int().min(16).optional(),
  }).optional(),
  pass_env: listOf(word).optional(),
  concurrency: z.int().positive().max(10_000).optional(),
  retries: z.int().min(0).max(100).optional(),
  outage_sec: z.number().min(0).max(86_400).optional(),
  budget: parsedBy(parseMoney).optional(),
  currency: parsedBy(parseCurrency).optional(),
  limits: limitsSchema.optional(),
  window: keyword(["any", "off-peak"]).optional(),
});

export type GridSettings = z.output<typeof gridSchema>;
/** The settings as a user writes them. */
export type GridInput = z.input<typeof gridSchema>;
export type GridKey = keyof GridSettings;

/** A value for a grid key, and the flag that gave it. */
export type Overrides = Partial<Record<GridKey, { flag: string; value: unknown }>>;

export interface Grid {
  /** The file's path, or words for the command line. */
  source: string;
  name: string;
  settings: GridSettings;
  /** The folder that a key's paths are relative to. */
  baseDir(key: GridKey): string;
  /** Where a key, or something under it, was written. */
  locate(key: GridKey, ...path: PropertyKey[]): string;
}

/** A grid file, flags, or both. A flag replaces its key in the file. */
export function readGrid(file: string | undefined, overrides: Overrides): Grid {
  const written = file === undefined ? undefined : readYamlFile(file, gridSchema);
  const flagOf = (key: PropertyKey | undefined): string | undefined => overrides[key as GridKey]?.flag;
  const values = Object.fromEntries(Object.entries(overrides).map(([key, { value }]) => [key, value]));
  const settings = { ...written?.value, ...checked(gridSchema, values, ([key]) => flagOf(key) ?? "") };
  const source = file ?? "the command line";
  return {
    source,
    name: settings.name || (file ? parse(file).name : nameOfSource(settings.tasks?.[0] ?? "grid")),
    settings,
    baseDir: (key) => resolve(file === undefined || key in overrides ? "." : dirname(file)),
    locate: (key, ...path) => flagOf(key) ?? written?.locate([key, ...path]) ?? source,
  };
}
