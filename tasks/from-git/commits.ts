import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import { InputError } from "../../support/errors.ts";
import { git } from "../git/command.ts";
import { gitAt, looksLikeUrl, parseRemote, type Remote, repositoryName } from "../git/remote.ts";

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata)\/|(^|\/)(tests?([._-][^/]*)?|conftest\.py|[^/]*[._-](tests?|spec)\.[^/]+|[^/]*[a-z]Tests?\.\w+)$/;
const PROSE_FILE =
  /(^|\/)(docs?|\.github)\/|\.(md|rst|adoc)$|(^|\/)(change(log|s)|history|news|readme|authors)(\.txt)?$/i;

export interface Repository {
  /** A bare copy of our own, so that nothing is ever written to the user's. */
  gitDir: string;
  name: string;
  /** Undefined for a folder, whose path would mean nothing to anyone else. */
  url: string | undefined;
  isTest(path: string): boolean;
}

export interface Fix {
  commit: string;
  parent: string;
  message: string;
  changes: { path: string; isDeleted: boolean }[];
}

export function isProse(path: string): boolean {
  return PROSE_FILE.test(path);
}

export function remoteOf(source: string): Remote {
  if (looksLikeUrl(source)) return parseRemote(source);
  if (![".git", "HEAD"].some((sign) => existsSync(join(source, sign)))) {
    throw new InputError(`${source}: is not the top folder of a git repository.`);
  }
  return { address: resolve(source), url: resolve(source) };
}

export function copyRepository(remote: Remote, gitDir: string, testGlobs: string[] | undefined): Repository {
  const isUrl = looksLikeUrl(remote.url);
  gitAt(remote, ["clone", "--quiet", "--bare", "--template=", ...(isUrl ? [] : ["--shared"])], [gitDir]);
  const matches = testGlobs && picomatch(testGlobs, { dot: true });
  const isTest = (path: string): boolean => (matches ? matches(path) : TEST_FILE.test(path));
  return { gitDir, name: repositoryName(remote.url), url: isUrl ? remote.url : undefined, isTest };
}

export interface Scan {
  /** A revision or a range. */
  ref: string;
  maxCommits: number;
  /** Only the commits whose message matches. */
  grep: string | undefined;
}

/** Newest first, the commits that change both tests and code. Only running them shows which are fixes. */
export function findFixes(
  { gitDir, isTest }: Repository,
  { ref, maxCommits, grep }: Scan,
): { scanned: number; fixes: Fix[] } {
  const filters = [`--max-count=${maxCommits}`, "--no-merges", ...(grep ? ["-i", "-E", `--grep=${grep}`] : [])];
  const format = ["-z", "--no-renames", "--no-color", "--name-status", "--format=%x00%x00%H %P%x00%B"];
  let log: string;
  try {
    log = git(["log", ...filters, ...format, "--end-of-options", ref, "--"], { gitDir });
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(`The commits of ${ref} cannot be listed: ${error.message}.`)
      : error;
  }
  const commits = log.split(/\0{2,}(?=[\da-f]{40,64} )/).slice(1);
  const fixes = commits.flatMap((record): Fix[] => {
    const [ids = "", message = "", ...rest] = record.split("\0");
    const [commit = "", parent] = ids.split(" ");
    const changes = [...rest.join("\0").matchAll(/([A-Z])\0([^\0]+)/g)].map(([, status, path = ""]) => ({
      path,
      isDeleted: status === "D",
    }));
    const hasTests = changes.some(({ path, isDeleted }) => isTest(path) && !isDeleted);
    const hasCode = changes.some(({ path }) => !isTest(path) && !isProse(path));
    return parent && hasTests && hasCode ? [{ commit, parent, message, changes }] : [];
  });
  return { scanned: commits.length, fixes };
}
