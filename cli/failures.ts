import { readFailures } from "../analysis/failures/counts.ts";
import { failuresInWords, withLabel } from "../analysis/failures/wording.ts";
import { type FormatFlags, printAnswer } from "./answer.ts";

export type FailuresFlags = FormatFlags & { label?: string; all?: boolean };

export async function printFailures(runs: string[], flags: FailuresFlags): Promise<void> {
  const found = await readFailures(runs);
  const failures = flags.label === undefined ? found.failures : withLabel(found.failures, flags.label);
  printAnswer(failuresInWords(found, flags.all || flags.label ? failures : undefined), { ...found, failures }, flags);
}
