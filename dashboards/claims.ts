import { type CellResults, nameOf } from "../analysis/cells.ts";
import { type Claim, readClaim, shippedClaims } from "../analysis/reproduce/claim.ts";
import { judgeCells } from "../analysis/reproduce/judge.ts";
import { reproductionInWords } from "../analysis/reproduce/wording.ts";
import type { Run } from "../results/runs.ts";
import { InputError } from "../support/errors.ts";
import type { JudgedClaim } from "./dashboard.ts";

/** Each claim that was asked for against each run, and a shipped claim against the run that `reproduce` named for it. */
export function judgeClaims(runs: Run[], cells: CellResults[], asked: string[]): JudgedClaim[] {
  return runs.flatMap(({ run, manifest }) => {
    const specs = new Set([...asked, ...shippedClaims().filter((name) => name === manifest.name)]);
    const own = cells.filter((cell) => cell.run === run);
    return Array.from(specs, (spec) => judge(readClaim(spec), run, own));
  });
}

function judge(claim: Claim, run: string, cells: CellResults[]): JudgedClaim {
  const { name, score } = claim;
  try {
    const reproduction = judgeCells(claim, cells, run);
    const { verdict, margin, measured, cell } = reproduction;
    const figures = { verdict, score, margin, measured, cell: nameOf(cell) };
    return { name, run, answer: reproductionInWords(reproduction), figures };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const headline = [error.message.replace("--cell", "reproduce --cell")];
    return { name, run, answer: { headline, sections: [], notes: [] }, figures: null };
  }
}
