import { hash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, posix } from "node:path";
import { InputError } from "../../support/errors.ts";
import { cachePath } from "../../support/package-path.ts";
import { filesOf, git, writeTree } from "../git/command.ts";
import { gitAt, repositoryName } from "../git/remote.ts";
import type { GitSource } from "./source.ts";

const COMMIT = /^[\da-f]{40}$/i;
const LOOK_UP_TIMEOUT_MS = 60_000;
const ABANDONED_AFTER_MS = 24 * 3_600_000;
const PARTIAL = "partial-";
const LFS_POINTER = { start: "version https://git-lfs.github.com/spec/", minBytes: 120, maxBytes: 200 };

/** Where a fetched task came from, as the run records it. */
export type SuitePin = Pick<GitSource, "source" | "version" | "url" | "folder"> & { commit: string };

/** Something that a commit only points to, and so is not among the files. */
export interface Hole {
  path: string;
  kind: "submodule" | "Git LFS file";
}

export interface FetchedSuite {
  root: string;
  pin: SuitePin;
  holes: Hole[];
}

/** The suite's folder in the cache, fetched if need be. A source among `pins` keeps the commit that it has there. */
export function fetchSuite(suite: GitSource, pins: SuitePin[]): FetchedSuite {
  const { source, version, url, ref, folder } = suite;
  const home = cachePath("suites", `${repositoryName(url)}-${digest(url, folder)}`);
  const lastSeen = join(home, `ref-${digest(ref)}`);
  const pinned = pins.find((pin) => pin.source === source && COMMIT.test(pin.commit))?.commit;
  const fixed = pinned ?? (COMMIT.test(ref) ? ref.toLowerCase() : undefined);
  const commit = fixed ?? lookUp(suite, lastSeen);
  // A task takes its name from its folder, and the suite may be a single task.
  const files = join("files", posix.basename(folder) || repositoryName(url));
  const place = join(home, commit);
  if (!existsSync(place)) inScratch(home, (scratch) => publish(download(suite, commit, scratch, files), place));
  if (!fixed) {
    inScratch(home, (scratch) => {
      writeFileSync(join(scratch, "ref"), commit);
      renameSync(join(scratch, "ref"), lastSeen);
    });
  }
  const holes = JSON.parse(readFileSync(join(place, "holes.json"), "utf8"));
  return { root: realpathSync.native(join(place, files)), pin: { source, version, url, folder, commit }, holes };
}

function digest(...parts: string[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 16);
}

function note(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** The commit that a branch or tag names now; or named last time, when the remote is out of reach. */
function lookUp(suite: GitSource, lastSeen: string): string {
  const { ref, url } = suite;
  const names = [ref, `refs/tags/${ref}`, `refs/heads/${ref}`].flatMap((name) => [`${name}^{}`, name]);
  let listing: string;
  try {
    listing = gitAt(suite, ["ls-remote"], names, { timeoutMs: LOOK_UP_TIMEOUT_MS });
  } catch (error) {
    if (!existsSync(lastSeen)) throw error;
    const commit = readFileSync(lastSeen, "utf8");
    note(`${url} is out of reach. Using ${ref} as last seen, at ${commit.slice(0, 12)}.`);
    return commit;
  }
  const commits = new Map([...listing.matchAll(/^(\w{40})\t(.*)$/gm)].map(([, commit, name]) => [name, commit]));
  const commit = names.map((name) => commits.get(name)).find(Boolean);
  if (commit) return commit;
  const hint = /^[\da-f]{4,}$/i.test(ref) ? " A commit is written with all its 40 digits." : "";
  throw new InputError(`${url} has no branch or tag "${ref}".${hint}`);
}

/** Nothing is made in its final place, so an interrupted fetch leaves nothing that looks finished. */
function inScratch(home: string, work: (scratch: string) => void): void {
  mkdirSync(home, { recursive: true });
  for (const name of readdirSync(home).filter((it) => it.startsWith(PARTIAL))) {
    const since = statSync(join(home, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - since > ABANDONED_AFTER_MS) rmSync(join(home, name), { recursive: true, force: true });
  }
  const scratch = realpathSync.native(mkdtempSync(join(home, PARTIAL)));
  try {
    work(scratch);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function publish(made: string, place: string): void {
  try {
    renameSync(made, place);
  } catch (error) {
    // Another runner fetched the same commit, and was first.
    if (!existsSync(place)) throw error;
  }
}

function download(suite: GitSource, commit: string, scratch: string, files: string): string {
  const { url, folder } = suite;
  note(`Fetching ${url} at ${commit.slice(0, 12)}.`);
  const gitDir = join(scratch, "git");
  git(["init", "--quiet", "--bare", "--template=", gitDir]);
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
  try {
    gitAt(suite, [...fetch, "--depth=1"], [commit], { gitDir });
  } catch (error) {
    // Some servers hand out only whole branches.
    if (!/unadvertised|not our ref|shallow/.test(String(error))) throw error;
    gitAt(suite, fetch, ["refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"], { gitDir });
  }

  const tree = `${commit}:${folder}`;
  const types = git(["cat-file", "--batch-check=%(objecttype)"], { gitDir, input: `${commit}\n${tree}\n` }).split("\n");
  if (types[0] !== "commit") throw new InputError(`${url} has no commit ${commit}.`);
  if (types[1] !== "tree") throw new InputError(`${url} has no folder "${folder}" at ${commit.slice(0, 12)}.`);
  const made = join(scratch, "suite");
  writeTree(gitDir, tree, join(made, files));
  writeFileSync(join(made, "holes.json"), JSON.stringify(holesIn(gitDir, tree, join(made, files))));
  return made;
}

function holesIn(gitDir: string, tree: string, root: string): Hole[] {
  const { start, minBytes, maxBytes } = LFS_POINTER;
  return filesOf(gitDir, tree).flatMap(({ type, size, path }): Hole[] => {
    if (type === "submodule") return [{ path, kind: "submodule" }];
    const mayPoint = type === "file" && size >= minBytes && size <= maxBytes;
    return mayPoint && readFileSync(join(root, path), "utf8").startsWith(start) ? [{ path, kind: "Git LFS file" }] : [];
  });
}
