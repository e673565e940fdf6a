import { hash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import * as z from "zod";
import { modelSpecSchema } from "../../gateway/model-spec.ts";
import { limitsSchema, profileSchema } from "../../profiles/schema.ts";
import { InputError } from "../../support/errors.ts";
import { packagePath } from "../../support/package-path.ts";
import { closedObject, parsedBy } from "../../support/schema.ts";
import { suggest } from "../../support/suggest.ts";
import { readYamlFile } from "../../support/yaml-file.ts";
import { parsePercent } from "../percent.ts";
import { withoutPrefix } from "../select.ts";

const SHIPPED = packagePath("analysis", "claims");

const text = parsedBy((typed) => typed.trim()).refine(Boolean, "must not be empty");
const share = parsedBy(parsePercent).refine((it) => it <= 1, "must not be above 100");
const { effort, temperature, top_p } = profileSchema.shape;

const claimSchema = closedObject({
  score: share,
  source: text,
  suite: closedObject({
    name: text,
    size: z.int().positive(),
    version: text.optional(),
    path: text.optional(),
    names_sha256: text.optional(),
  }),
  model: modelSpecSchema,
  model_since: z.iso.date("must be a date written like 2026-08-13").optional(),
  harness: text.optional(),
  profile: text.optional(),
  sampling: closedObject({ effort, temperature, top_p }).optional(),
  limits: limitsSchema.optional(),
  tools: z.boolean().optional(),
  repeats: z.int().positive().optional(),
  margin: share.refine((it) => it > 0 && it < 1, "must be above 0 and below 100").optional(),
  standard_error: share.optional(),
  note: text.optional(),
});

/** A published score and its set-up. What is left out, its source does not state. Scores and margins are shares. */
export type Claim = z.output<typeof claimSchema> & {
  name: string;
  /** What its paths are relative to. */
  dir: string;
};

export function shippedClaims(): string[] {
  return readdirSync(SHIPPED).map((file) => parse(file).name);
}

/** A shipped claim by name, or a file. */
export function readClaim(spec: string): Claim {
  const isShipped = shippedClaims().includes(spec.toLowerCase());
  const file = isShipped ? resolve(SHIPPED, `${spec.toLowerCase()}.yaml`) : spec;
  if (!existsSync(file) && !/[/\\]|\.(ya?ml|json)$/i.test(spec)) {
    throw new InputError(
      `Unknown claim "${spec}". ${suggest(spec, shippedClaims())} A file is named like ./claim.yaml.`,
    );
  }
  return { name: parse(file).name, ...readYamlFile(file, claimSchema).value, dir: resolve(dirname(file)) };
}

/** The name that its vendor knows it by. */
export function claimedModel({ model }: Claim): string {
  return typeof model === "string" ? model : (model.model ?? model.id);
}

/** Tells one set of tasks from another of its size: the names without their prefix, sorted, each ending a line. */
export function digestOf(tasks: string[]): string {
  const names = tasks.map(withoutPrefix).sort();
  return hash("sha256", names.map((name) => `${name}\n`).join(""));
}
