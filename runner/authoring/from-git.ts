import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { findTasks } from "../../tasks/find.ts";
import { type Fix, findFixes, type Repository, type Scan } from "../../tasks/from-git/commits.ts";
import { type Recipe, taskNameOf, writeFixTask } from "../../tasks/from-git/write.ts";
import type { Overrides } from "../grid.ts";
import { checkTasks, type TaskCheck } from "./check.ts";
import { planTasks } from "./rehearse.ts";

const BATCH_SIZE = 8;

/** Removes the image of a commit that gave no task. */
type Leftover = () => Promise<unknown>;

export interface Candidate {
  task: string;
  commit: string;
  subject: string;
  /** `present` was in the folder already, and is left alone. `error` could not be tried. */
  outcome: "kept" | "present" | "dropped" | "error";
  reason?: string | undefined;
  output?: string | undefined;
}

export interface Harvest {
  repository: Repository;
  scan: Scan;
  recipe: Recipe;
  overrides: Overrides;
  limit: number;
  output: string;
  /** An empty folder on the same file system as `output`. */
  scratch: string;
  interrupt: AbortSignal;
  onCandidate(candidate: Candidate): void;
}

/** Tries a repository's commits, newest first, and keeps those whose tasks pass their check. */
export async function harvest(job: Harvest): Promise<{ scanned: number; untried: number; candidates: Candidate[] }> {
  const { scanned, fixes } = findFixes(job.repository, job.scan);
  const candidates: Candidate[] = [];
  const wanted = (): number => job.limit - candidates.filter(isTask).length;
  const leftovers: Leftover[] = [];
  while (candidates.length < fixes.length && wanted() > 0) {
    const batch = fixes.slice(candidates.length, candidates.length + Math.min(BATCH_SIZE, wanted()));
    const tried = await tryBatch(job, batch, leftovers);
    if (job.interrupt.aborted) break;
    candidates.push(...tried);
    for (const candidate of tried) job.onCandidate(candidate);
  }
  // Only now, since the last image to go takes the layer of `--install` with it.
  for (const remove of leftovers) await remove();
  return { scanned, untried: fixes.length - candidates.length, candidates };
}

export function isTask({ outcome }: Candidate): boolean {
  return outcome === "kept" || outcome === "present";
}

async function tryBatch(job: Harvest, fixes: Fix[], leftovers: Leftover[]): Promise<Candidate[]> {
  const { output, interrupt } = job;
  const batchDir = join(job.scratch, "batch");
  rmSync(batchDir, { recursive: true, force: true });
  const staged = join(batchDir, "tasks");
  const candidates = fixes.map((fix) => stage(job, fix, staged));
  const pending = new Map(candidates.filter(({ outcome }) => outcome === "kept").map((it) => [it.task, it]));
  if (pending.size === 0) return candidates;

  const tasks = { flag: "the new tasks", value: [...pending.keys()].map((name) => join(staged, name)) };
  const plan = await planTasks(undefined, { ...job.overrides, tasks });
  const checks = await checkTasks({ plan, dir: join(batchDir, "run"), interrupt }, true);
  const kept = checks.flatMap(({ task, verdict }) => (verdict === "passed" && !interrupt.aborted ? task : []));
  for (const { name, environment } of plan.tasks) {
    if (!kept.includes(name)) leftovers.push(async () => plan.provider.discard?.(environment));
  }
  if (interrupt.aborted) return [];
  for (const check of checks) {
    if (check.verdict === "passed") renameSync(join(staged, check.task), join(output, check.task));
    else Object.assign(pending.get(check.task) ?? {}, rejection(check));
  }
  return candidates;
}

function stage({ repository, recipe, output }: Harvest, fix: Fix, staged: string): Candidate {
  const task = taskNameOf(repository, fix);
  const names = { task, commit: fix.commit, subject: fix.message.split("\n")[0] ?? "" };
  if (existsSync(join(output, task))) return { ...names, outcome: "present" };
  const dir = join(staged, task);
  try {
    mkdirSync(dir, { recursive: true });
    const problem = writeFixTask(repository, fix, recipe, dir);
    const unsupported = findTasks(dir, ".").flatMap((it) => it.unsupported);
    if (unsupported.length > 0) return { ...names, outcome: "dropped", reason: `It needs ${unsupported.join(", ")}.` };
    const reason = problem ? undefined : "Its message gives the fix away, so describe the problem in instruction.md.";
    return { ...names, outcome: "kept", reason };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...names, outcome: "error", reason: error.message };
  }
}

function rejection({ findings }: TaskCheck): Pick<Candidate, "outcome" | "reason" | "output"> {
  const { check, verdict, message, output } = findings.find((it) => it.verdict === "failed") ?? findings[0] ?? {};
  if (verdict !== "failed") return { outcome: "error", reason: message };
  if (check === "nop" && message?.includes("passes"))
    return { outcome: "dropped", reason: "Its tests pass before the fix." };
  return { outcome: "dropped", reason: check === "oracle" ? "Its tests fail after the fix." : message, output };
}
