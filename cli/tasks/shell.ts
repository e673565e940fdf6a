import { mkdtempSync, rmSync } from "node:fs";
import { oracle } from "../../adapters/oracle.ts";
import { someOf } from "../../analysis/formats.ts";
import {
  outputOf,
  planTasks,
  rehearse,
  standIn,
  UNGRADED,
  withoutAgentClock,
} from "../../runner/authoring/rehearse.ts";
import { attachShell } from "../../runner/authoring/shell.ts";
import type { Overrides } from "../../runner/grid.ts";
import { InputError } from "../../support/errors.ts";
import { temporaryPrefix } from "../../support/temporary.ts";
import { EXIT } from "../exit-codes.ts";
import { indented, printNote } from "../print.ts";
import { untilStopped } from "../stopping.ts";
import { asGrid } from "./sources.ts";

const EXITS = { passed: EXIT.done, failed: EXIT.checkFailed, error: EXIT.incomplete };

export interface ShellFlags {
  solved?: boolean;
  grade?: boolean;
}

export async function shell(source: string, words: string[], overrides: Overrides, flags: ShellFlags): Promise<void> {
  const planned = await planTasks(...asGrid([source], overrides));
  const [task, another] = planned.tasks;
  if (!task || another) {
    throw new InputError(
      `Choose one task with -i NAME: ${someOf(
        planned.tasks.map(({ name }) => name),
        10,
      )}.`,
    );
  }
  const refusal = flags.solved && oracle.refusal?.(task);
  if (refusal) throw new InputError(`${task.name}: ${refusal}.`);

  const plan = { ...planned, tasks: [withoutAgentClock(task)], repeats: 1 };
  const isWatched = process.stdin.isTTY && words.length === 0;
  if (isWatched) printNote(`Starting ${task.name} on ${plan.provider.name}. Leave with "exit".`);
  let exitCode: number | undefined;
  const person = standIn("shell", async (context) => {
    if (isWatched) printNote(`\n${indented(context.task.instruction.trimEnd(), "│ ")}\n`);
    const { crash } = flags.solved ? await oracle.run(context) : {};
    if (crash) printNote(crash);
    exitCode = await attachShell(context, words);
    return flags.grade ? {} : UNGRADED;
  });

  const dir = mkdtempSync(temporaryPrefix());
  await untilStopped(async (interrupt) => {
    const [record] = await rehearse({ plan, dir, interrupt }, [person]);
    if (!record || interrupt.aborted) return;
    if (exitCode === undefined) throw new InputError(`${task.name}: ${record.detail}`);
    process.exitCode = flags.grade ? EXITS[record.status] : exitCode;
    if (!flags.grade) return;
    const output = outputOf(dir, record);
    if (output) printNote(indented(output, "│ "));
    printNote(
      record.status === "error" ? `No grade. ${record.detail}` : `${record.status}, with a reward of ${record.reward}`,
    );
  }).finally(() => rmSync(dir, { recursive: true, force: true }));
}
