import { type GateOptions, gateRuns } from "../analysis/gate/gate.ts";
import { gateInWords } from "../analysis/gate/wording.ts";
import { writeTextFile } from "../support/text-file.ts";
import { asMarkdown, type FormatFlags, printAnswer } from "./answer.ts";
import { EXIT } from "./exit-codes.ts";
import { junitOf } from "./junit.ts";

export type GateFlags = GateOptions & FormatFlags & { junit?: string; summary?: string };

export async function printGate(baseline: string, candidate: string, flags: GateFlags): Promise<void> {
  const gate = await gateRuns(baseline, candidate, flags);
  const answer = gateInWords(gate);
  if (flags.junit !== undefined) writeTextFile(flags.junit, junitOf(gate));
  if (flags.summary !== undefined) writeTextFile(flags.summary, `${asMarkdown(answer)}\n`);
  printAnswer(answer, gate, flags);
  process.exitCode = { pass: EXIT.done, fail: EXIT.checkFailed, inconclusive: EXIT.incomplete }[gate.verdict];
}
