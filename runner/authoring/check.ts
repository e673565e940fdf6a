import { join } from "node:path";
import { nop } from "../../adapters/nop.ts";
import { oracle } from "../../adapters/oracle.ts";
import type { AttemptRecord } from "../../results/record.ts";
import type { Task } from "../../tasks/types.ts";
import { findLeaks, type Reach } from "./reach/index.ts";
import { outputOf, type Rehearsal, rehearse, standIn, UNGRADED } from "./rehearse.ts";

export interface Finding {
  check: "oracle" | "nop" | "stable" | "reach";
  /** `unproved` says nothing against the task: the check could not be made. */
  verdict: "failed" | "unproved";
  message: string;
  output?: string | undefined;
}

export interface TaskCheck {
  task: string;
  dir: string;
  verdict: "passed" | "failed" | "inconclusive";
  oracle: { passed: number; trials: number };
  nop: { passed: number; trials: number };
  findings: Finding[];
  /** What the agent can reach, and was taken to be meant for it. */
  notes: string[];
}

/** Proves each task of the plan. With `stopsEarly`, a task that fails once is spared the rest. */
export async function checkTasks(rehearsal: Rehearsal, stopsEarly = false): Promise<TaskCheck[]> {
  const { plan, dir } = rehearsal;
  const records = new Map<string, AttemptRecord[]>(plan.tasks.map(({ name }) => [name, []]));
  const recordsOf = ({ name }: Task): AttemptRecord[] => records.get(name) ?? [];
  const standing = (): Task[] =>
    plan.tasks.filter((task) => !stopsEarly || gradeFindings(task, recordsOf(task), dir).length === 0);
  const isSolved = (task: Task): boolean => oracle.refusal?.(task) === undefined;

  for (const repeats of new Set([stopsEarly ? 1 : plan.repeats, plan.repeats])) {
    for (const adapter of [nop, oracle]) {
      const tasks = standing().filter((task) => adapter === nop || isSolved(task));
      for (const record of await rehearse({ ...rehearsal, plan: { ...plan, tasks, repeats } }, [adapter])) {
        records.get(record.task)?.push(record);
      }
    }
  }

  const reaches = new Map<string, Reach>();
  const inspector = standIn("inspector", async (context) => {
    reaches.set(context.task.name, await findLeaks(context, plan.provider.name, rehearsal.interrupt));
    return UNGRADED;
  });
  const looking = { ...rehearsal, dir: join(dir, "reach"), plan: { ...plan, tasks: standing(), repeats: 1 } };
  for (const { task, detail } of await rehearse(looking, [inspector])) {
    if (!reaches.has(task)) reaches.set(task, { leaks: [], notes: [], doubts: [detail ?? "It was not looked at."] });
  }

  return plan.tasks.map((task) => {
    const { leaks = [], doubts = [], notes = [] } = reaches.get(task.name) ?? {};
    const all: Finding[] = [
      ...gradeFindings(task, recordsOf(task), dir),
      ...leaks.map((message): Finding => ({ check: "reach", verdict: "failed", message })),
      ...doubts.map((message): Finding => ({ check: "reach", verdict: "unproved", message })),
    ];
    // An image that does not build stops every check with the same words.
    const findings = all.filter(({ message }, index) => all.findIndex((it) => it.message === message) === index);
    const isFailed = findings.some(({ verdict }) => verdict === "failed");
    const tally = (harness: string): TaskCheck["oracle"] => {
      const own = recordsOf(task).filter((record) => record.harness === harness);
      return { passed: own.filter(({ status }) => status === "passed").length, trials: own.length };
    };
    const verdict = isFailed ? "failed" : findings.length > 0 ? "inconclusive" : "passed";
    return {
      task: task.name,
      dir: task.dir,
      verdict,
      oracle: tally(oracle.name),
      nop: tally(nop.name),
      findings,
      notes,
    };
  });
}

function gradeFindings(task: Task, records: AttemptRecord[], dir: string): Finding[] {
  const findings = (["oracle", "nop"] as const).flatMap((check): Finding[] => {
    const own = records.filter(({ harness }) => harness === check);
    const right = own.filter(({ status }) => status === (check === "oracle" ? "passed" : "failed"));
    // A verifier that gives no grade is the task's own fault, unlike an engine that cannot start it.
    const wrong = own.filter((it) => !right.includes(it) && (it.status !== "error" || it.label === "verifier"));
    const [example] = wrong;
    if (!example) {
      const fault = own.find(({ status }) => status === "error");
      return fault ? [{ check, verdict: "unproved", message: fault.detail ?? `${check} could not be run.` }] : [];
    }
    const { status, detail } = example;
    const did = { passed: "passes", failed: "fails", error: "gets no grade" }[status];
    const who = check === "oracle" ? "The oracle" : "An agent that does nothing";
    const often = right.length > 0 ? ` in ${wrong.length} of ${own.length} repeats, so the verdict is not stable` : "";
    const message = `${who} ${did}${often}. ${detail ?? ""}`.trim();
    return [{ check: often ? "stable" : check, verdict: "failed", message, output: outputOf(dir, example) }];
  });
  const refusal = oracle.refusal?.(task);
  if (refusal) findings.push({ check: "oracle", verdict: "unproved", message: `It may be unsolvable: ${refusal}.` });
  return findings;
}
