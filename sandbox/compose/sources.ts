// Compose opens whatever file a task names, before anything can be checked. So it is shown only a folder with copies of
// the files that are needed, and it reads YAML as it was understood here, not as the task wrote it.
import { posix } from "node:path";
import { LineCounter, parseDocument, stringify, type Tags, visit } from "yaml";
import { messageOf } from "../../support/errors.ts";
import { textIn } from "../context.ts";
import { type ContextEntry, SetupError } from "../types.ts";

const MAX_LENGTH = 2 ** 20;
const MAX_ALIASES = 10_000;
const MAX_FILES = 100;

type Fields = Record<string, unknown>;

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

/**
 * The compose file and every file that it has Compose read, by their paths in the context. They name each other by
 * absolute paths under `dir`, since versions of Compose differ on where a relative one starts.
 */
export function sourcesOf(context: ContextEntry[], composeFile: string, dir: string): Map<string, string> {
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
  const addText = (path: string): string => {
    const text = textIn(context, path);
    if (text !== undefined && !sources.has(path)) sources.set(path, text.replaceAll("\r\n", "\n"));
    return posix.join(dir, path);
  };

  const placeInclude = (included: unknown, base: string): object => {
    const { path = included, env_file, project_directory } = fieldsOf(included);
    if (project_directory !== undefined) throw new SetupError("include: project_directory is not supported");
    const files = listOf(path).map((file) => locate("include", base, file));
    return {
      path: files.map((file) => addYaml(file, posix.dirname(files[0] ?? ""))),
      env_file: env_file && listOf(env_file).map((file) => addText(locate("include", base, file))),
    };
  };

  const placeService = (name: string, service: Fields, base: string): Fields => {
    const { file } = fieldsOf(service.extends);
    const placed = { ...service };
    const find = (key: string, written: unknown): string => locate(`services.${name}.${key}`, base, written);
    if (file !== undefined) placed.extends = { ...fieldsOf(service.extends), file: addYaml(find("extends", file)) };
    for (const key of ["env_file", "label_file"].filter((key) => key in service)) {
      placed[key] = listOf(service[key]).map((item) =>
        typeof item === "object"
          ? { ...item, path: addText(find(key, fieldsOf(item).path)) }
          : addText(find(key, item)),
      );
    }
    return placed;
  };

  /** `base` is the folder that its relative paths start from. */
  const addYaml = (path: string, base = posix.dirname(path)): string => {
    if (seen.has(path)) return posix.join(dir, path);
    if (seen.add(path).size > MAX_FILES) throw new SetupError(`it is spread over more than ${MAX_FILES} files`);
    const content = parse(path, textIn(context, path));
    const services = Object.entries(fieldsOf(content.services));
    const placed = {
      ...content,
      include: listOf(content.include).map((included) => placeInclude(included, base)),
      services: Object.fromEntries(services.map(([name, it]) => [name, placeService(name, fieldsOf(it), base)])),
    };
    sources.set(path, stringify(placed, { defaultStringType: "QUOTE_DOUBLE", aliasDuplicateObjects: false }));
    addText(posix.join(base, ".env"));
    return posix.join(dir, path);
  };

  addYaml(composeFile);
  return sources;
}

function parse(path: string, text: string | undefined): Fields {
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

function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}
