import { mkdtempSync, rmSync } from "node:fs";
import { counted } from "../../analysis/formats.ts";
import { checkTasks, type TaskCheck } from "../../runner/authoring/check.ts";
import { planTasks } from "../../runner/authoring/rehearse.ts";
import type { Overrides } from "../../runner/grid.ts";
import { keepTemporary, temporaryPrefix } from "../../support/temporary.ts";
import { EXIT } from "../exit-codes.ts";
import { indented, print, printJson, printNote } from "../print.ts";
import { untilStopped } from "../stopping.ts";
import { table } from "../table.ts";
import { asGrid } from "./sources.ts";

const REPEATS = { flag: "-k", value: 3 };
const EXITS = { passed: EXIT.done, failed: EXIT.checkFailed, inconclusive: EXIT.incomplete };
const PROGRESS_MS = 5_000;

export async function check(operands: string[], overrides: Overrides, { json }: { json?: boolean }): Promise<void> {
  const plan = await planTasks(...asGrid(operands, { repeats: REPEATS, ...overrides }));
  const { tasks, repeats, provider } = plan;
  printNote(`Checking ${counted(tasks.length, "task")} on ${provider.name}, with ${counted(repeats, "repeat")}.`);
  const dir = mkdtempSync(temporaryPrefix());
  let [done, lastNote] = [0, Date.now()];
  const onAttempt = (): void => {
    done++;
    if (Date.now() - lastNote < PROGRESS_MS) return;
    lastNote = Date.now();
    printNote(`${done} of ${tasks.length * (2 * repeats + 1)} trials done.`);
  };
  await untilStopped(async (interrupt) => {
    const checks = await checkTasks({ plan, dir, interrupt, onAttempt });
    if (interrupt.aborted) return;
    const verdict = (["failed", "inconclusive"] as const).find((it) => count(checks, it) > 0) ?? "passed";
    const hasLogs = checks.some(({ findings }) => findings.some((finding) => finding.check !== "reach"));
    const run = hasLogs ? keepTemporary(dir, "check") : null;
    if (json) printJson({ verdict, sandbox: provider.name, repeats, run, tasks: checks });
    else print(report(checks));
    if (run) printNote(`The trials and their logs are in ${run}.`);
    process.exitCode = EXITS[verdict];
  }).finally(() => rmSync(dir, { recursive: true, force: true }));
}

function count(checks: TaskCheck[], verdict: TaskCheck["verdict"]): number {
  return checks.filter((it) => it.verdict === verdict).length;
}

function report(checks: TaskCheck[]): string {
  const rows = checks.map(({ task, verdict, oracle, nop, findings }) => {
    const reach = findings.find((finding) => finding.check === "reach")?.verdict;
    const seen = reach === "failed" ? "yes" : reach ? "unknown" : "no";
    return [task, verdict, `${oracle.passed} of ${oracle.trials}`, `${nop.passed} of ${nop.trials}`, seen];
  });
  const details = checks
    .filter(({ findings, notes }) => findings.length + notes.length > 0)
    .map(({ task, findings, notes }) =>
      [
        task,
        // An image that does not build stops every check with the same words.
        ...[...new Map(findings.map((it) => [it.message, it])).values()].flatMap(({ message, output }) => [
          indented(message, "  "),
          ...(output ? [indented(output, "  │ ")] : []),
        ]),
        ...notes.map((note) => indented(`Note: ${note}`, "  ")),
      ].join("\n"),
    );
  const others = (["failed", "inconclusive"] as const).flatMap((it) =>
    count(checks, it) > 0 ? [`${count(checks, it)} ${it}`] : [],
  );
  const headings = ["Task", "Check", "Oracle passes", "Nop passes", "Answer in reach"];
  const total = [`${count(checks, "passed")} of ${counted(checks.length, "task")} passed`, ...others].join(", ");
  return [table(headings, rows), ...details, `${total}.`].join("\n\n");
}
