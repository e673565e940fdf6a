import { posix } from "node:path";
import { type Change, type Changes, isUnder, MAX_KEPT_BYTES } from "../../results/changes.ts";
import type { Environment, Sandbox } from "../../sandbox/types.ts";
import { hideInText, hideValues } from "../../support/hide-values.ts";
import type { Baseline } from "./baseline.ts";
import { CREATION_MARK, type Listed, listFiles, readFiles, START_MARK } from "./scan.ts";

const MAX_LISTED = 5_000;
/** What a name that is not UTF-8 reads as. */
const UNREADABLE = "\ufffd";

/** What differs from the baseline, on every writable file system, with the reasons that it may not be the whole story. */
export async function captureChanges(
  sandbox: Sandbox,
  environment: Environment,
  baseline: Baseline | undefined,
): Promise<Changes> {
  const { workdir } = sandbox;
  const listing = baseline && (await listFiles(sandbox));
  const [startedAt, createdAt = 0] = [START_MARK, CREATION_MARK].map((path) => listing?.entries.get(path)?.ctime);
  if (!listing || startedAt === undefined || createdAt > startedAt) {
    return { workdir, files: [], unlisted: null, gaps: ["its files could not be listed"] };
  }

  listing.entries.delete(START_MARK);
  const found = differences(listing.entries, baseline, startedAt);
  const [inside, outside] = [true, false].map((wanted) =>
    found.filter(({ path }) => isUnder(path, workdir) === wanted).sort((a, b) => (a.path < b.path ? -1 : 1)),
  ) as [Change[], Change[]];
  const unlisted = Math.max(0, found.length - MAX_LISTED);
  const listed = [...inside, ...outside].slice(0, MAX_LISTED);
  // Part of an installed package is of no use to anyone.
  const wanted = unlisted === 0 && bytesOf(listed) <= MAX_KEPT_BYTES ? listed : smallestOf(inside.slice(0, MAX_LISTED));
  const paths = wanted.flatMap(({ path, type }) => (type === "file" ? path : []));
  const contents = await readFiles(sandbox, paths);

  const files = listed.flatMap((change): Change[] => {
    const [after, before] = [contents.get(change.path), baseline.contents.get(change.path)];
    // The sandbox's clock moves in ticks, and a file may have been put in place during the first.
    const wasPutInPlace = listing.entries.get(change.path)?.ctime === startedAt && after && before?.equals(after);
    return wasPutInPlace && change.mtime === startedAt ? [] : [{ ...change, after, before }];
  });
  const lacking = files.filter(
    ({ type, after, path }) => type === "other" || (type === "file" && !after) || path.includes(UNREADABLE),
  );
  const gaps: Record<string, unknown> = {
    [`a process was running (${listing.processes.join(", ")})`]: listing.processes.length,
    "its sidecars were not kept": environment.composeFile,
    [`${unlisted + lacking.length} of its changes could not be kept`]: unlisted + lacking.length,
    "it moved a folder of the image": found.some(
      ({ path, change }) => change === "added" && (listing.entries.get(path)?.ctime ?? 0) <= createdAt,
    ),
  };
  return { workdir, files, unlisted, gaps: Object.keys(gaps).filter((phrase) => gaps[phrase]) };
}

function differences(entries: Map<string, Listed>, baseline: Baseline, startedAt: number): Change[] {
  const folders = new Map<string, Map<string, string>>();
  const childrenOf = (folder: string): Map<string, string> =>
    folders.get(folder) ?? (folders.set(folder, baseline.childrenOf(folder)).get(folder) as Map<string, string>);
  const changes: Change[] = [];
  for (const { ctime, signature, ...entry } of entries.values()) {
    const was = childrenOf(posix.dirname(entry.path)).get(entry.path);
    const isFolder = entry.type === "directory";
    if (was !== signature || (!isFolder && ctime >= startedAt))
      changes.push({ ...entry, change: was ? "modified" : "added" });
    if (!isFolder || ctime < startedAt) continue;
    for (const path of childrenOf(entry.path).keys()) if (!entries.has(path)) changes.push({ path, change: "deleted" });
  }
  return changes;
}

function bytesOf(changes: Change[]): number {
  return changes.reduce((total, { type, size = 0 }) => total + (type === "file" ? size : 0), 0);
}

/** As many as fit. */
function smallestOf(changes: Change[]): Change[] {
  let total = 0;
  return changes
    .toSorted((a, b) => bytesOf([a]) - bytesOf([b]))
    .filter((change) => {
      total += bytesOf([change]);
      return total <= MAX_KEPT_BYTES;
    });
}

export function withoutSecrets(changes: Changes, secrets: Record<string, string>): Changes {
  if (Object.keys(secrets).length === 0) return changes;
  const files = changes.files.map(({ path, target, after, before, ...rest }) => ({
    ...rest,
    path: hideInText(path, secrets),
    target: target && hideInText(target, secrets),
    after: after && hideValues(after, secrets),
    before: before && hideValues(before, secrets),
  }));
  const isWhole = changes.files.every((change, index) => isSame(change, files[index]));
  const gaps = [...changes.gaps, ...(isWhole ? [] : ["a host variable's value was taken out of its files"])];
  return { ...changes, files, gaps: gaps.map((gap) => hideInText(gap, secrets)) };
}

/** As far as both were kept, and whenever they were made. */
export function isSame(a: Change, b: Change | undefined): boolean {
  const isAlike = a.path === b?.path && a.type === b.type && a.mode === b.mode && a.target === b.target;
  return isAlike && (a.after && b.after ? a.after.equals(b.after) : a.type !== "file" || a.size === b.size);
}
