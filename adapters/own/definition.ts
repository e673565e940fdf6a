// What a harness file may say.
import * as z from "zod";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { closedObject, keyword } from "../../support/schema.ts";
import { suggest } from "../../support/suggest.ts";
import { PLACEHOLDERS, type Placeholder, placeholdersIn } from "./placeholders.ts";

const NPM_RELEASE = /^((?:@\w[\w.-]*\/)?\w[\w.-]*)@(\d+\.\d+\.\d+[\w.+-]*)$/;
const PYPI_RELEASE = /^(\w[\w.-]*)\s*(?:==|@)\s*(\d[\w.+!]*)$/;
const UNQUOTED = 'A placeholder that starts a value needs quotes, as in "{{model}}"';

const line = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^\P{Cc}*$/u, "must not hold control characters");

/** YAML reads 1.10 as 1.1, so a fraction is refused. */
const text = z
  .custom<string | number | boolean>(
    (value) => typeof value === "string" || typeof value === "boolean" || Number.isSafeInteger(value),
    { error: ({ input }) => (input && typeof input === "object" ? `must be text. ${UNQUOTED}` : "must be in quotes") },
  )
  .transform(String)
  .refine((value) => !value.includes("\0"), "must not hold a NUL character");

const words = z.preprocess(
  (value) => (typeof value === "string" && !/\s/.test(value) ? [value] : value),
  z.array(text, { error: "must be a list of words, as in [my-agent, --yes], because no shell reads it" }).min(1),
);

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, such as MY_KEY, not its value");

/** zod would report a bad key without saying what is wrong with it. */
function mapOf<Value extends z.ZodType>(key: z.ZodString, value: Value) {
  return z.record(key, value, {
    error: (issue) => (issue.code === "invalid_key" ? issue.issues[0]?.message : undefined),
  });
}

const pathUnderHome = z
  .string()
  .refine(
    (path) => path.split("/").every((part) => !["", ".", "..", "~"].includes(part) && !part.includes("\0")),
    "must be a path under HOME, such as .config/agent.json",
  );

/** What YAML makes of a placeholder with no quotes. */
const isUnquoted = (content: unknown): boolean => /\{"\{ [\w-]+ \}":null\}/.test(JSON.stringify(content));

const fields = closedObject({
  name: line.regex(/^[^@/\\]*$/, "must not hold @ or a slash").optional(),
  description: z.string().optional(),
  command: words.optional(),
  acp: words.optional(),
  authenticate: line.optional(),
  folder: z.string().trim().min(1).optional(),
  npm: line.regex(NPM_RELEASE, "must be a package and an exact version, as in my-agent@1.2.3").optional(),
  pypi: line.regex(PYPI_RELEASE, "must be a package and an exact version, as in my-agent==1.2.3").optional(),
  protocol: keyword(PROTOCOL_NAMES).optional(),
  env: mapOf(
    variable.refine((name) => name !== "HOME", "cannot be set: each trial has a fresh one"),
    text,
  ).optional(),
  files: mapOf(
    pathUnderHome,
    z.json().refine((content) => !isUnquoted(content), UNQUOTED),
  ).optional(),
  unmetered: z.boolean({ error: "must be true or false" }).optional(),
  model: line.optional(),
  host_env: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(variable)).optional(),
});

export type Definition = z.output<typeof fields>;

export const definitionSchema = fields.superRefine((definition, context) => {
  for (const [path, message] of faultsOf(definition)) context.addIssue({ code: "custom", path, message });
});

/** The parts in which placeholders are filled. */
export function templatesOf({ command, acp, env = {}, files = {} }: Definition) {
  return { command, acp, env, files };
}

export function releaseOf({ npm, pypi }: Definition) {
  const [, name, version] = NPM_RELEASE.exec(npm ?? "") ?? PYPI_RELEASE.exec(pypi ?? "") ?? [];
  return name && version ? { registry: npm ? ("npm" as const) : ("pypi" as const), package: name, version } : undefined;
}

function* faultsOf(definition: Definition): Generator<[path: PropertyKey[], message: string]> {
  const { command, acp, folder, npm, pypi, unmetered } = definition;
  if (!command === !acp) yield [[], 'needs one of "command" and "acp"'];
  if (npm && pypi) yield [["pypi"], 'cannot go with "npm"'];
  if (definition.authenticate && !acp) yield [["authenticate"], 'needs "acp"'];

  const used = placeholdersIn(templatesOf(definition));
  const lacks: Partial<Record<Placeholder, string | false | undefined>> = {
    gateway: unmetered && "is not for an unmetered harness",
    token: unmetered && "is not for an unmetered harness",
    folder: !folder && 'needs "folder"',
    instruction: acp && "is not for an ACP agent, which gets the instruction as its prompt",
    packages: !npm && !pypi && 'needs "npm" or "pypi"',
  };
  for (const [name, path] of used) {
    const known = PLACEHOLDERS.find((it) => it === name);
    const fault = known ? lacks[known] : `is unknown. ${suggest(name, PLACEHOLDERS)} Write {{{{ for a plain {{.`;
    if (fault) yield [path, `{{${name}}} ${fault}`];
  }

  if (unmetered) {
    if (!definition.model) yield [["model"], "is required of an unmetered harness: it names the model in results"];
    if (definition.model === "none") yield [["model"], '"none" stands for no model in results'];
    if (definition.protocol) yield [["protocol"], "is not for an unmetered harness"];
    return;
  }
  if (!definition.protocol) yield [["protocol"], `is required: one of ${PROTOCOL_NAMES.join(", ")}`];
  if (!used.has("gateway") || !used.has("token")) {
    yield [[], 'must hand the harness {{gateway}} and {{token}}, or else say "unmetered: true"'];
  }
  for (const key of ["model", "host_env"] as const) {
    if (definition[key]) yield [[key], "is for an unmetered harness alone: the gateway gives any other its model"];
  }
}
