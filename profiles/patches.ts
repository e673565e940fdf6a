// Patch files, in the format of `dsh --patch`.
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { closedObject } from "../support/schema.ts";
import { readTextFile } from "../support/text-file.ts";
import { readYamlFile } from "../support/yaml-file.ts";
import type { Patch } from "./types.ts";
import { digest } from "./values.ts";

/** `!!js` marks an expression that dsh evaluates in the sandbox. This is its form once read. */
const EXPRESSION = { tag: "tag:yaml.org,2002:js", resolve: (source: string) => ({ __jsExpr: source }) };

const id = z.string().min(1);
const settings = {
  config: z.json().optional(),
  disabled: z.union([z.boolean(), z.strictObject({ __jsExpr: z.string() })], "must be true or false").optional(),
  group: z.boolean().optional(),
  inject: z.json().optional(),
  isolate: z.json().optional(),
  intercept: z.json().optional(),
};
const rowSchema = closedObject({ id: id.optional(), name: id, ...settings });
const changeSchema = closedObject({
  id: id.optional(),
  name: id.optional(),
  insert: z.array(rowSchema).optional(),
  ...settings,
}).refine((change) => change.id || change.insert, "needs an `id` or an `insert`");
const patchSchema = z.array(changeSchema, "must be a list of changes, such as `- { id: tool-todo, disabled: true }`");

type Row = z.output<typeof rowSchema>;

/** Reads a patch with the plugin files that it names, so that its hash covers all that it brings. */
export function loadPatch(file: string): Patch {
  const changes = readYamlFile(file, patchSchema, [EXPRESSION]).value;
  const plugins: Record<string, string> = {};
  const collect = (row: Row): void => {
    if (row.group && Array.isArray(row.config)) (row.config as Row[]).forEach(collect);
    if (!/^\.\.?\//.test(row.name)) return;
    const source = readTextFile(resolve(dirname(file), row.name)).replaceAll("\r\n", "\n");
    row.name = `./plugins/${digest(source).slice(0, 12)}-${basename(row.name)}`;
    plugins[row.name] = source;
  };
  for (const { insert = [] } of changes) insert.forEach(collect);
  return { name: basename(file), sha256: digest(changes), changes, plugins };
}
