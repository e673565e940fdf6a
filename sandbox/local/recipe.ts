import { existsSync } from "node:fs";
import { posix } from "node:path";
import { type Copy, DockerfileParser, type Env, type From } from "dockerfile-ast";
import picomatch from "picomatch";
import { MAIN_BUILD } from "../builds.ts";
import { buildContext, textIn } from "../context.ts";
import { type ContextEntry, type Environment, SetupError } from "../types.ts";
import { isRoot } from "../users.ts";
import { HOST_PATH, isHostFolder, STANDARD_FOLDERS } from "./root.ts";

/** A Dockerfile that needs no build: files to copy, variables and a work directory. */
export interface Recipe {
  workdir: string;
  env: Record<string, string>;
  files: ContextEntry[];
}

/** Bases whose tools the host can stand in for. A task on any other would fail for want of its tools. */
const PLAIN_BASES = ["debian", "ubuntu", "bash", "node", "python"];
const WITHOUT_EFFECT = ["CMD", "EXPOSE", "HEALTHCHECK", "LABEL", "MAINTAINER", "STOPSIGNAL"];

/** Throws a `SetupError` that says what `local` cannot give the task. */
export function readRecipe(environment: Environment): Recipe {
  const { image, packageInstaller } = environment;
  if (environment.composeFile) throw new SetupError(`it has a compose file (${environment.composeFile})`);
  if (environment.gpus) throw new SetupError("it asks for a GPU");
  if (image) throw new SetupError(`it needs the prebuilt image ${image}`);
  if (packageInstaller) throw new SetupError(`its ${packageInstaller} installs packages`);
  const user = environment.users.find((name) => !isRoot(name));
  if (user) throw new SetupError(`it runs as user "${user}"`);

  const recipe: Recipe = { workdir: "/", env: { PATH: HOST_PATH }, files: [] };
  const text = textIn(environment.context, "Dockerfile");
  if (text === undefined) throw new SetupError("it has no Dockerfile");
  const context = buildContext(environment.context, MAIN_BUILD);
  for (const [index, instruction] of DockerfileParser.parse(text).getInstructions().entries()) {
    const keyword = instruction.getKeyword();
    const argument = instruction.getArgumentsContent() ?? "";
    const refuse: (reason: string) => never = (reason) => {
      throw new SetupError(`line ${instruction.getRange().start.line + 1} of its Dockerfile ${reason}`);
    };
    const expand = (word: string): string =>
      /\\|\$(?!\w|\{\w+\})/.test(word)
        ? refuse("uses an escape or a substitution")
        : word.replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced, bare) => recipe.env[braced ?? bare] ?? "");

    if (keyword === "FROM" && index === 0) {
      const base = (instruction as From).getImageName()?.replace(/^library\//, "") ?? "";
      if (!PLAIN_BASES.includes(base)) refuse(`needs the image ${argument}`);
      if (base === "python" && !existsSync("/usr/bin/python3")) refuse("needs Python, and the host has none");
    } else if (keyword === "WORKDIR") {
      recipe.workdir = posix.resolve(recipe.workdir, expand(argument.replace(/^"(.*)"$/, "$1")));
      recipe.files.push({ type: "directory", path: recipe.workdir, mode: recipe.workdir === "/tmp" ? 0o777 : 0o755 });
    } else if (keyword === "ENV") {
      if (/'.*\$/s.test(argument)) refuse("uses an escape or a substitution");
      const properties = (instruction as Env).getProperties();
      const pairs = properties.map((property) => [property.getName(), expand(property.getValue() ?? "")]);
      Object.assign(recipe.env, Object.fromEntries(pairs));
    } else if (keyword === "COPY" && (instruction as Copy).getFlags().length === 0 && !argument.includes("<<")) {
      const strings = (instruction as Copy).getJSONStrings().map((word) => word.getJSONValue());
      const words = strings.length > 0 ? strings : instruction.getArguments().map((word) => word.getValue());
      recipe.files = recipe.files.concat(copiedFiles(context, words.map(expand), recipe, refuse));
    } else if (!WITHOUT_EFFECT.includes(keyword) && !(keyword === "USER" && isRoot(argument))) {
      refuse(`needs a build step (${keyword})`);
    }
  }

  const workdir = environment.workdir ?? recipe.workdir;
  const readOnly = [workdir, ...recipe.files.map(({ path }) => path)].find(isHostFolder);
  if (readOnly) throw new SetupError(`it writes to ${readOnly}, which is the host's`);
  return { workdir, env: { ...recipe.env, ...environment.env }, files: recipe.files };
}

/** Docker's COPY: a folder gives its contents, and a file goes into the destination if that is a folder. */
function copiedFiles(
  context: ContextEntry[],
  words: string[],
  { workdir, files }: Recipe,
  refuse: (reason: string) => never,
): ContextEntry[] {
  const destination = words.at(-1) ?? "";
  const target = posix.resolve(workdir, destination);
  const exists =
    STANDARD_FOLDERS.includes(target) ||
    files.some(({ type, path }) => path.startsWith(`${target}/`) || (type === "directory" && path === target));
  const contentsOf = (prefix: string): ContextEntry[] => [
    ...(exists ? [] : [{ type: "directory" as const, path: target, mode: 0o755 }]),
    ...context
      .filter(({ path }) => path.startsWith(prefix))
      .map((entry) => ({ ...entry, path: posix.join(target, entry.path.slice(prefix.length)) })),
  ];

  return words.slice(0, -1).flatMap((word) => {
    // `..` cannot climb out of the context.
    const pattern = posix.resolve("/", word).slice(1);
    if (pattern === "") return contentsOf("");
    const matches = picomatch(pattern, { dot: true, noglobstar: true, nobrace: true, noextglob: true, nonegate: true });
    const sources = context.filter(({ path }) => matches(path));
    if (sources.length === 0) refuse(`copies ${pattern}, which is missing, ignored or behind a link`);
    return sources.flatMap((source) => {
      if (source.type === "link") refuse(`copies the link ${source.path}`);
      if (source.type === "directory") return contentsOf(`${source.path}/`);
      const isInto = exists || destination.endsWith("/");
      return { ...source, path: isInto ? posix.join(target, posix.basename(source.path)) : target };
    });
  });
}
