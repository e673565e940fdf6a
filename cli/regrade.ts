import { counted } from "../analysis/formats.ts";
import type { RegradeRecord } from "../results/regrades.ts";
import { regradeRun, type TaskRegrade } from "../runner/regrade/regrade.ts";
import { EXIT } from "./exit-codes.ts";
import { print, printJson, printNote } from "./print.ts";
import { type ReplayFlags, replaySettings } from "./replay.ts";
import { untilStopped } from "./stopping.ts";

export type RegradeFlags = Omit<ReplayFlags, "nConcurrent"> & {
  nConcurrent?: string;
  partial?: boolean;
  old?: string[];
};

export async function printRegrade(run: string, names: string[], flags: RegradeFlags): Promise<void> {
  const settings = replaySettings({ nConcurrent: "4", ...flags });
  let done = 0;
  const tasks = await untilStopped((interrupt) =>
    regradeRun(run, names, {
      ...settings,
      interrupt,
      old: flags.old ?? [],
      partial: flags.partial === true,
      onResult: ({ status, trial }, total) =>
        printNote(`[${++done}/${total}] ${status === "error" ? "no grade" : status}  ${trial}`),
    }),
  );
  const trials = tasks.flatMap((task) => task.trials);
  const graded = trials.filter(({ status }) => status !== "error");
  if (graded.length < trials.length) process.exitCode ??= EXIT.incomplete;

  const changed = graded.filter(hasChanged).length;
  if (flags.json)
    return printJson({ regraded: graded.length, changed, ungraded: trials.length - graded.length, tasks });
  if (tasks.length === 0) return print("Nothing to regrade: no verifier has changed, and none failed to give a grade.");
  const headline = `Regraded ${graded.length} of ${counted(trials.length, "trial")} with no model call: ${changed} changed.`;
  const notes = [
    ...(graded.length > 0 ? ["Both grades are kept: see the regrades table, and first_reward in trials."] : []),
    ...(tasks.some(({ scripted }) => scripted) ? ["SCRIPTED: trials of a scripted model are among these."] : []),
  ];
  print([headline, ...tasks.map(account), notes.join("\n")].filter(Boolean).join("\n\n"));
}

function hasChanged({ status, reward, previous_status, previous_reward }: RegradeRecord): boolean {
  return status !== previous_status || reward !== previous_reward;
}

function account({ task, verifier_changed, scored, trials }: TaskRegrade): string {
  const standing = scored
    ? "the scores now use the new verifier."
    : "the scores still use the OLD verifier, since not every trial has a new grade. --partial makes those errors instead.";
  const lines = trials
    .filter((it) => it.status === "error" || hasChanged(it))
    .map((it) => `${it.trial}: ${lineOf(it)}`);
  return [
    `${task}: ${verifier_changed ? standing : "its verifier is unchanged, and was tried again where it gave no grade."}`,
    ...lines,
  ].join("\n  ");
}

function lineOf({ status, reward, detail, method, previous_status, previous_reward }: RegradeRecord): string {
  // Quoted, so that a line break in a verifier's output cannot pass for a line of ours.
  if (status === "error") return `no grade: ${JSON.stringify(detail)}`;
  const before = previous_status === "error" ? "no grade" : `${previous_status} (${previous_reward})`;
  return `${before} → ${status} (${reward}), from its ${method}`;
}
