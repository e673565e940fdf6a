// A task's `environment/` folder. Links in it are followed here, among its entries, and never on the host.
import { posix } from "node:path";
import dockerignore from "@balena/dockerignore";
import { followLinks } from "./links.ts";
import { type ContextEntry, type FileEntry, SetupError } from "./types.ts";

/** A name that no entry has, so that a path which climbs out cannot climb back in. */
const ROOT = "/\0";

/** A relative path with its links followed: empty for the folder itself. Throws a `SetupError` if it leads out. */
export function realPathIn(context: ContextEntry[], path: string): string {
  const links = new Map(context.filter(({ type }) => type === "link").map((link) => [`${ROOT}/${link.path}`, link]));
  const end = followLinks(`${ROOT}/${path}`, (place) => links.get(place));
  if (end === undefined || posix.isAbsolute(path) || !`${end}/`.startsWith(`${ROOT}/`)) {
    throw new SetupError(`${path} leads out of the environment's folder`);
  }
  return end.slice(ROOT.length + 1);
}

export function entryIn(context: ContextEntry[], path: string): ContextEntry | undefined {
  const real = realPathIn(context, path);
  return real === "" ? { type: "directory", path: "", mode: 0o755 } : context.find((entry) => entry.path === real);
}

export function textIn(context: ContextEntry[], path: string): string | undefined {
  const entry = entryIn(context, path);
  return entry?.type === "file" ? new TextDecoder().decode(entry.read()) : undefined;
}

/** What a folder holds, by paths relative to it. */
export function entriesUnder(context: ContextEntry[], folder: string): ContextEntry[] {
  const real = realPathIn(context, folder);
  const prefix = real && `${real}/`;
  return context
    .filter(({ path }) => path.startsWith(prefix))
    .map((entry) => ({ ...entry, path: entry.path.slice(prefix.length) }));
}

/** What a Dockerfile can copy. Tasks keep answers out of their images with .dockerignore, or the Dockerfile's own. */
export function buildContext(
  context: ContextEntry[],
  { folder, dockerfile }: { folder: string; dockerfile: string },
): ContextEntry[] {
  const patterns =
    textIn(context, `${dockerfile}.dockerignore`) ?? textIn(context, posix.join(folder, ".dockerignore")) ?? "";
  const rules = dockerignore.default({ ignorecase: false }).add(patterns);
  return entriesUnder(context, folder).filter(({ path }) => !rules.ignores(path));
}

export function withContent(entry: ContextEntry): FileEntry {
  return entry.type === "file" ? { type: "file", path: entry.path, mode: entry.mode, content: entry.read() } : entry;
}
