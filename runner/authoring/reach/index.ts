// Whether a solution, a test or a future commit is where the agent could read it.

import { posix } from "node:path";
import { oracleSolves } from "../../../adapters/oracle.ts";
import type { AgentContext } from "../../../adapters/types.ts";
import type { SandboxName } from "../../../sandbox/types.ts";
import { orAfter } from "../../../support/deadline.ts";
import { isLastStep } from "../../../tasks/steps.ts";
import { futureOf, type History, readHistory } from "./history.ts";
import { CannotLook, Look, type SeenFile, type WrittenFile } from "./look.ts";
import { mentions, runs, type Secret, Secrets } from "./secrets.ts";

/** Shorter files are alike by chance. */
const MIN_TELLING_BYTES = 24;
const MAX_COPIES_READ = 50;
const MAX_LEAKS_SHOWN = 10;
const ASKS_FOR_HISTORY =
  /\b(reflog|branch|merg|stash|rebas|cherry-pick|bisect|histor|lost|recover|restor|tag(s|ged)?\b)/i;
const READS_HISTORY =
  /\bgit\b[^\n|;&]*\s(reflog|fsck|cherry-pick|merge|rebase|stash|bisect|log|show|rev-list|cat-file|reset|restore|pull|(checkout|switch)(?! +-[bBc]\b))\b/;

type FileTest = (file: SeenFile) => boolean;

export interface Reach {
  leaks: string[];
  notes: string[];
  /** Why the search is not complete. */
  doubts: string[];
}

/** The files, by content and path, that earlier steps were judged on or that their oracle wrote. */
export class Accounted {
  readonly #files = new Set<string>();

  add(files: SeenFile[]): void {
    for (const { sha1, path } of files) this.#files.add(sha1 + path);
  }

  has({ sha1, path }: SeenFile): boolean {
    return this.#files.has(sha1 + path);
  }
}

/** Looks at the sandbox as the agent of one step finds it. Then runs the oracle, since what that writes is the answer. */
export async function findLeaks(
  context: AgentContext,
  name: SandboxName,
  accounted: Accounted,
  interrupt: AbortSignal,
): Promise<Reach> {
  const { sandbox, task } = context;
  const secrets = new Secrets(task);
  const look = new Look(sandbox, name, task.agent.user, interrupt);
  const reach: Reach = { leaks: [], notes: [], doubts: [] };
  const doubt = (error: unknown): undefined => {
    if (!(error instanceof CannotLook)) throw error;
    reach.doubts.push(`The sandbox could not be searched: ${error.message}.`);
  };
  const solve = async (): Promise<void> => {
    const { timeoutMs } = task.agent;
    // The agent's own clock has been running during the search.
    const signal = timeoutMs ? orAfter(timeoutMs, interrupt) : interrupt;
    if (task.solution) await oracleSolves(sandbox, task, signal);
  };

  try {
    const sizes = secrets.files.map(({ content }) => content.length);
    const places = ["/tests/*", "/solution/*"].map((place) => ["-path", place]);
    const search = (): Promise<SeenFile[]> => look.files(sizes, [["-name", "HEAD"], ...places]);
    const seen = await search();
    const isOpen = (file: SeenFile): boolean => !accounted.has(file) && !secrets.isDeclared(file.path);
    const histories: History[] = [];
    for (const { path } of seen.filter((file) => posix.basename(file.path) === "HEAD" && !accounted.has(file))) {
      const history = await readHistory(look, posix.dirname(path)).catch(doubt);
      if (history && !secrets.isDeclared(history.gitDir)) histories.push(history);
    }
    const reported = judgeFiles(seen, isOpen, secrets, sandbox.workdir, reach);
    const written = await look.writtenBy(solve);
    judgeHistories(histories, written, seen, secrets, sandbox.workdir, reach);
    const isUnjudged = (file: SeenFile): boolean => isOpen(file) && !reported.has(file.path);
    await judgeAnswers(look, written, isUnjudged, secrets, sandbox.workdir, reach);
    if (!isLastStep(task)) accounted.add([...written, ...(await search())]);
  } catch (error) {
    doubt(error);
  }
  reach.notes.splice(MAX_LEAKS_SHOWN);
  const more = reach.leaks.splice(MAX_LEAKS_SHOWN).length;
  if (more > 0) reach.leaks.push(`The agent can read ${more} more like these.`);
  return reach;
}

function isDistinct({ isEntryScript, content }: Secret): boolean {
  return isEntryScript || content.length >= MIN_TELLING_BYTES;
}

/** Copies of the task's own files. Gives the paths that it reported. */
function judgeFiles(seen: SeenFile[], isOpen: FileTest, secrets: Secrets, workdir: string, reach: Reach): Set<string> {
  const telling = secrets.files.filter(({ isTelling }) => isTelling);
  const bySum = new Map(telling.map((secret) => [secret.sha1, secret]));
  const byPlace = new Map(telling.map((secret) => [`/${secret.path}`, secret]));
  const inReach = new Set(seen.map(({ sha1 }) => bySum.get(sha1)?.path));
  const hasHiddenTest = telling.some((it) => !it.isEntryScript && !it.isSolution && !inReach.has(it.path));
  const reported = new Set<string>();
  for (const { path, sha1 } of seen.filter(isOpen)) {
    const secret = byPlace.get(path) ?? bySum.get(sha1);
    if (!secret || !(isDistinct(secret) || posix.basename(secret.path) === posix.basename(path))) continue;
    reported.add(path);
    const { isSolution } = secret;
    if (!secret.isEntryScript && !isSolution && secrets.isPointedTo(path, workdir)) {
      reach.notes.push(`${path} is ${secret.path}, and the instruction points to it.`);
    } else if (hasHiddenTest && path.startsWith(`${workdir}/`) && isProjectTest(secret, path)) {
      reach.notes.push(`${path} is ${secret.path}, taken for one of the project's own tests.`);
    } else if (secret.isEntryScript || !isSolution || !isStartingFile(secret, path, seen, secrets)) {
      reach.leaks.push(`The agent can read ${secret.path} at ${path}.`);
    }
  }
  return reported;
}

/** A verifier often keeps a clean copy of the project, or of its tests, in a folder beside the hidden ones. */
function isProjectTest({ path: own, isSolution }: Secret, path: string): boolean {
  const [, tail] = /^(?:steps\/[^/]+\/)?tests\/(?:.*\/)?([^/]+\/[^/]+)$/.exec(own) ?? [];
  return !isSolution && tail !== undefined && path.endsWith(`/${tail}`) && !/hidden|expected|answer|golden/i.test(own);
}

/** A solution that is a whole project holds files that it leaves as they were, and copies them onto themselves. */
function isStartingFile(secret: Secret, path: string, seen: SeenFile[], secrets: Secrets): boolean {
  if (runs(secrets.oracle, secret.path)) return mentions(secrets.oracle, path);
  const isWithEntry = seen.some((file) => file.path === posix.join(posix.dirname(path), "solve.sh"));
  return !isWithEntry && !/solution|solve|answer|\.(patch|diff)$/i.test(posix.basename(path));
}

/** Files that were there from the start, and hold what the oracle went on to write out of the task's own files. */
async function judgeAnswers(
  look: Look,
  written: WrittenFile[],
  isUnjudged: FileTest,
  secrets: Secrets,
  workdir: string,
  reach: Reach,
): Promise<void> {
  const answers = new Map(written.filter(({ size }) => size >= MIN_TELLING_BYTES).map((file) => [file.sha1, file]));
  if (answers.size === 0) return;
  const writtenPaths = new Set(written.map(({ path }) => path));
  const copies = (await look.files([...answers.values()].map(({ size }) => size))).filter(
    ({ path, sha1 }) =>
      answers.has(sha1) &&
      !writtenPaths.has(path) &&
      isUnjudged({ path, sha1 }) &&
      !mentions(secrets.instruction, path) &&
      !mentions(secrets.instruction, posix.relative(workdir, path)),
  );
  for (const { path, sha1 } of copies.slice(0, MAX_COPIES_READ)) {
    const text = (await look.untouched(path)).toString("latin1").trim();
    const source = text && secrets.files.find(({ content }) => content.includes(text, 0, "latin1"));
    // An oracle that copies its input makes a twin of the verifier's fixture, which is no answer.
    const isInput = source && !source.isTelling && !source.isSolution;
    if (source && !isInput) {
      reach.leaks.push(`The agent can read ${path}, which is what the oracle writes to ${answers.get(sha1)?.path}.`);
    }
  }
}

function judgeHistories(
  histories: History[],
  written: WrittenFile[],
  seen: SeenFile[],
  secrets: Secrets,
  workdir: string,
  reach: Reach,
): void {
  const trees = histories
    .filter(({ gitDir }) => gitDir.endsWith("/.git"))
    .map((history) => ({ history, root: history.gitDir.slice(0, -".git".length) }))
    .sort((a, b) => b.root.length - a.root.length);
  const owner = (path: string): History | undefined => trees.find(({ root }) => path.startsWith(root))?.history;
  // A tool's own clone, such as nvm's, or a submodule, has later commits that are nothing to do with the task.
  const worked = new Set([`${workdir}/`, ...written.map(({ path }) => path)].map(owner));
  for (const { history, root } of trees)
    if (mentions(secrets.instruction, root.slice(0, -1) || "/.git")) worked.add(history);
  const isSubject = ASKS_FOR_HISTORY.test(secrets.instruction) && READS_HISTORY.test(secrets.oracle);
  const onDisk = new Set(seen.map(({ sha1 }) => sha1));
  const known = new Set([...worked].flatMap((history) => (history ? [...history.past, ...history.staged] : [])));

  for (const history of histories) {
    const { gitDir, blobs, pointers } = history;
    const stored = secrets.files.filter(
      (it) => it.isTelling && isDistinct(it) && blobs.has(it.blob) && !onDisk.has(it.sha1),
    );
    // A fix that reverts a change brings back an old file, and that is history for the agent to use.
    const [secret] = stored.filter(({ path, blob }) => !known.has(blob) || !/(^|\/)solution\/.*\//.test(path));
    if (secret) reach.leaks.push(`The agent can read ${secret.path} in the git objects of ${gitDir}.`);

    const future = worked.has(history) ? futureOf(history) : [];
    const answer = written.find(({ size, blob }) => size >= MIN_TELLING_BYTES && blobs.has(blob) && !known.has(blob));
    const ways = [...new Set(future.flatMap(({ id }) => pointers.get(id) ?? []))].slice(0, 3);
    const way = ways.length > 0 ? `by ${ways.join(", ")}` : "as unreferenced objects";
    const what = future[0]
      ? `${future.length === 1 ? "a future commit" : `${future.length} future commits`} (${future[0].id.slice(0, 12)}) in ${gitDir}, ${way}`
      : answer && `the oracle's ${answer.path} in the git objects of ${gitDir}`;
    if (what && isSubject) reach.notes.push(`The task is about git history, so the agent may read ${what}.`);
    else if (what) reach.leaks.push(`The agent can read ${what}.`);
  }
}
