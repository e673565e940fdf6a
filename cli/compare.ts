import type { CompareOptions } from "../analysis/compare/compare.ts";
import { compareRuns } from "../analysis/compare/compare-runs.ts";
import { comparisonInWords, isWithheld } from "../analysis/compare/wording.ts";
import { type FormatFlags, printAnswer } from "./answer.ts";
import { EXIT } from "./exit-codes.ts";

export type CompareFlags = CompareOptions & FormatFlags;

export async function printComparison(runs: string[], flags: CompareFlags): Promise<void> {
  const comparison = await compareRuns(runs, flags);
  printAnswer(comparisonInWords(comparison), comparison, flags);
  if (isWithheld(comparison)) process.exitCode = EXIT.incomplete;
}
