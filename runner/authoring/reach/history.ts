import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Unpack } from "tar";
import { quote } from "../../../sandbox/quote.ts";
import { temporaryPrefix } from "../../../support/temporary.ts";
import { gitEnvironment } from "../../../tasks/git/command.ts";
import { CannotLook, type Look } from "./look.ts";

/** All that is needed to list objects. With no config, hooks or alternates, nothing in it can instruct the host's git. */
const INERT = /^(HEAD|packed-refs|shallow|(refs|logs)\/.*|objects\/([\da-f]{2}\/[\da-f]+|pack\/[\w-]+\.(pack|idx)))$/;

/** It asks for every object in the store, packed or loose, whether or not anything leads to it. */
const LIST = `
  git() { command git --git-dir="$repository" --no-replace-objects -c log.showSignature=false "$@"; }
  objects=$(git cat-file --batch-all-objects --batch-check='%(objecttype) %(objectname)') || exit 0
  echo listed; grep '^blob' <<<"$objects"
  grep '^commit' <<<"$objects" | cut -c8- | git log --no-walk=unsorted --stdin --format='commit %H %T %ct %P'
  git rev-list --objects HEAD -- | cut -c1-40 | sed 's/^/past /'
  git ls-files --stage | cut -c8-47 | sed 's/^/staged /'
  git for-each-ref --format='ref %(refname) %(objectname) %(*objectname)'
  git reflog --all --format='reflog %H'; true`;

interface Commit {
  id: string;
  tree: string;
  time: number;
  parents: string[];
}

/** What a git repository in the sandbox holds. */
export interface History {
  gitDir: string;
  commits: Commit[];
  blobs: Set<string>;
  /** HEAD first, then every object that it leads to. */
  past: Set<string>;
  staged: Set<string>;
  /** By commit, what points to it, in words. */
  pointers: Map<string, string>;
}

/** Undefined if the folder is no repository. */
export async function readHistory(look: Look, gitDir: string): Promise<History | undefined> {
  const inside = `repository=${quote(gitDir)}; [[ -d $repository/objects ]] || { echo none; exit; }; ${LIST}`;
  let listing = (await look.run(inside)).toString();
  if (listing === "none\n") return undefined;
  // An agent needs no git to inflate an object, so an image without git proves nothing.
  if (!listing.startsWith("listed\n")) listing = await listOnHost(look, gitDir);

  const rows = (kind: string): string[][] =>
    Array.from(listing.matchAll(new RegExp(`^${kind} (.*)`, "gm")), ([, row = ""]) => row.trim().split(" "));
  const ids = (kind: string): Set<string> => new Set(rows(kind).flat());
  return {
    gitDir,
    commits: rows("commit").map(([id = "", tree = "", time, ...parents]) => ({
      id,
      tree,
      time: Number(time),
      parents,
    })),
    blobs: ids("blob"),
    past: ids("past"),
    staged: ids("staged"),
    pointers: new Map([
      ...[...ids("reflog")].map((id) => [id, "the reflog"] as const),
      ...rows("ref").map(([name = "", ...targets]) => [targets.at(-1) ?? "", name] as const),
    ]),
  };
}

async function listOnHost(look: Look, gitDir: string): Promise<string> {
  const parts = "HEAD objects refs logs packed-refs shallow";
  const archive = await look.run(`cd ${quote(gitDir)} && tar cf - $(ls -d ${parts}); true`);
  const copy = mkdtempSync(temporaryPrefix());
  try {
    for (const folder of ["objects", "refs"]) mkdirSync(join(copy, folder));
    await new Promise((resolve, reject) => {
      const filter = (path: string, entry: object): boolean =>
        "type" in entry && entry.type === "File" && INERT.test(path);
      new Unpack({ cwd: copy, filter, preserveOwner: false }).on("close", resolve).on("error", reject).end(archive);
    });
    const env = { ...gitEnvironment(), repository: copy };
    const options = { env, extendEnv: false, cwd: copy, stdin: "ignore", reject: false, maxBuffer: 2 ** 28 } as const;
    const { stdout, failed } = await execa("bash", ["-c", LIST], options);
    if (!failed && stdout.startsWith("listed")) return stdout;
    throw new CannotLook(`${gitDir} cannot be read by git, in the image or on this machine`);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/**
 * The commits that HEAD does not lead to, and that are newer than it or build on its files. The second kind finds the
 * old history behind a fresh first commit.
 */
export function futureOf({ commits, past }: History): Commit[] {
  const [headId] = past;
  const head = commits.find(({ id }) => id === headId);
  if (!head) return [];
  const others = commits.filter(({ id }) => !past.has(id));
  const children = new Map<string, Commit[]>();
  for (const commit of others) {
    for (const parent of commit.parents) children.set(parent, [...(children.get(parent) ?? []), commit]);
  }
  const line = new Set(commits.filter(({ tree }) => tree === head.tree));
  for (const { id } of line) for (const child of children.get(id) ?? []) line.add(child);
  // One that holds only files already in the past, as after an amended message, tells nothing.
  return others.filter((commit) => !past.has(commit.tree) && (line.has(commit) || commit.time > head.time));
}
