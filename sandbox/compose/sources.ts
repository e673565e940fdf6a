// Compose opens whatever file a task names, before anything can be checked. So it is shown only a folder with copies of
// the files that are needed, and it reads YAML as it was understood here, not as the task wrote it.
import { posix } from "node:path";
import { LineCounter, parseDocument, stringify, type Tags, visit } from "yaml";
import { messageOf } from "../../support/errors.ts";
import { textIn } from "../context.ts";
import { type ContextEntry, SetupError } from "../types.ts";

const MAX_LENGTH = 2 ** 20;
const MAX_ALIASES = 10_000;

/** Compose reads `0440` as octal, which YAML 1.2 does not. */
const withOctals = (tags: Tags): Tags => [
  {
    tag: "tag:yaml.org,2002:int",
    default: true,
    test: /^0[0-7]+$/,
    resolve: (text: string) => Number.parseInt(text, 8),
  },
  ...tags,
];

/** The compose file and every file that it has Compose read, by their paths in the context. */
export function sourcesOf(context: ContextEntry[], composeFile: string): Map<string, string> {
  const sources = new Map<string, string>();
  const seen = new Set<string>();

  const locate = (key: string, base: string, written: unknown): string => {
    const fromRoot = typeof written === "string" ? written.replace(/^\$\{?CONTEXT_DIR\}?\//, "") : "";
    const path = posix.join(fromRoot === written ? base : "", fromRoot);
    // A variable, a home folder and a URL are all resolved by Compose, and could lead anywhere.
    if (!fromRoot || /^[/~]|[$:\\]/.test(fromRoot) || path.split("/")[0] === "..") {
      throw new SetupError(`${key}: ${JSON.stringify(written)} is not a plain path in the environment's folder`);
    }
    return path;
  };
  const addText = (path: string): void => {
    const text = textIn(context, path);
    if (text !== undefined && !sources.has(path)) sources.set(path, text.replaceAll("\r\n", "\n"));
  };

  /** `base` is the folder that its relative paths start from. */
  const addYaml = (path: string, base = posix.dirname(path)): void => {
    if (seen.has(`${path}\0${base}`)) return;
    seen.add(`${path}\0${base}`);
    const content = parse(path, textIn(context, path));
    sources.set(path, stringify(content, { defaultStringType: "QUOTE_DOUBLE", aliasDuplicateObjects: false }));
    addText(posix.join(base, ".env"));

    for (const included of listOf(content.include)) {
      const { path: paths = included, env_file, project_directory } = fieldsOf(included);
      if (project_directory !== undefined) throw new SetupError("include: project_directory is not supported");
      const files = listOf(paths).map((file) => locate("include", base, file));
      for (const file of files) addYaml(file, posix.dirname(files[0] ?? ""));
      for (const file of listOf(env_file)) addText(locate("include", base, file));
    }
    for (const [name, service] of Object.entries(fieldsOf(content.services))) {
      const fields = fieldsOf(service);
      const { file } = fieldsOf(fields.extends);
      if (file !== undefined) addYaml(locate(`services.${name}.extends`, base, file));
      for (const key of ["env_file", "label_file"]) {
        for (const item of listOf(fields[key]))
          addText(locate(`services.${name}.${key}`, base, fieldsOf(item).path ?? item));
      }
    }
  };

  addYaml(composeFile);
  return sources;
}

function parse(path: string, text: string | undefined): Record<string, unknown> {
  if (text === undefined) throw new SetupError(`there is no file ${path}`);
  if (text.length > MAX_LENGTH) throw new SetupError(`${path} is larger than 1 MiB`);
  if (text.includes("\0")) throw new SetupError(`${path} is not UTF-8 text; save it as UTF-8`);
  const lineCounter = new LineCounter();
  const options = { lineCounter, prettyErrors: false, merge: true, intAsBigInt: true, resolveKnownTags: false };
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), { ...options, customTags: withOctals });
  const [fault] = document.errors;
  if (fault) throw new SetupError(`line ${lineCounter.linePos(fault.pos[0]).line} of ${path}: ${fault.message}`);
  visit(document, { Pair: (_, { value }) => (fieldsOf(value).tag === "!reset" ? visit.REMOVE : undefined) });
  try {
    const content: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    if (content !== null && (typeof content !== "object" || Array.isArray(content)))
      throw new Error("it is no mapping");
    // An anchor that holds itself has no end, and a merge that is left over would be made by Compose, unchecked.
    JSON.stringify(content, (key, value: unknown) => {
      if (key === "<<") throw new Error('it has a key "<<" that merges nothing');
      return typeof value === "bigint" ? 0 : value;
    });
    return fieldsOf(content);
  } catch (error) {
    throw new SetupError(`${path}: ${messageOf(error).split("\n")[0]}`);
  }
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}
