import { join } from "node:path";
import { nop } from "../../adapters/nop.ts";
import { oracle } from "../../adapters/oracle.ts";
import type { AttemptRecord } from "../../results/record.ts";
import { isLastStep } from "../../tasks/steps.ts";
import type { Task } from "../../tasks/types.ts";
import { Accounted, findLeaks, type Reach } from "./reach/index.ts";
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
  /** What the author should know, and may have meant. */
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

  const reaches = await inspect({
    ...rehearsal,
    dir: join(dir, "reach"),
    plan: { ...plan, tasks: standing(), repeats: 1 },
  });

  return plan.tasks.map((task) => {
    const ofSteps = reaches.get(task.name) ?? [];
    const said = (kind: keyof Reach): string[] => ofSteps.flatMap((reach) => reach[kind]);
    const findings: Finding[] = [
      ...gradeFindings(task, recordsOf(task), dir),
      ...said("leaks").map((message): Finding => ({ check: "reach", verdict: "failed", message })),
      ...said("doubts").map((message): Finding => ({ check: "reach", verdict: "unproved", message })),
    ];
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
      notes: [...freeReward(recordsOf(task)), ...said("notes")],
    };
  });
}

/** By task, what is in reach at each of its steps. A later step's `workdir/` or `setup.sh` can bring an answer too. */
async function inspect(rehearsal: Rehearsal): Promise<Map<string, Reach[]>> {
  const { plan, interrupt } = rehearsal;
  const reaches = new Map(plan.tasks.map(({ name }) => [name, [] as Reach[]]));
  const accounts = new Map<string, Accounted>();
  const inspector = standIn("inspector", async (context) => {
    const { name } = context.task;
    const accounted = accounts.get(name) ?? new Accounted();
    accounts.set(name, accounted);
    const reach = await findLeaks(context, plan.provider.name, accounted, interrupt);
    reaches.get(name)?.push(reach);
    return isLastStep(context.task) ? UNGRADED : {};
  });
  const details = new Map((await rehearse(rehearsal, [inspector])).map(({ task, detail }) => [task, detail]));
  for (const { name, steps } of plan.tasks) {
    const done = reaches.get(name) ?? [];
    if (done.length === steps.length) continue;
    const from = done.length > 0 ? `Nothing was searched from the step "${steps[done.length]?.stepName}" on. ` : "";
    done.push({ leaks: [], notes: [], doubts: [from + (details.get(name) ?? "Its trial did not run.")] });
  }
  return reaches;
}

/** It passes no trial, and still raises every mean reward. */
function freeReward(records: AttemptRecord[]): string[] {
  const free = records.find((it) => it.harness === nop.name && it.status === "failed" && Number(it.reward) > 0);
  return free ? [`An agent that does nothing fails, and still gets a reward of ${free.reward}.`] : [];
}

export function gradeFindings(task: Task, records: AttemptRecord[], dir: string): Finding[] {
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
