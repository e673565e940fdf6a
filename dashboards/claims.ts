import { nameOf } from "../analysis/cells.ts";
import { type Claim, readClaim, shippedClaims } from "../analysis/reproduce/claim.ts";
import { judgeClaim } from "../analysis/reproduce/judge.ts";
import { reproductionInWords } from "../analysis/reproduce/wording.ts";
import type { Run } from "../results/runs.ts";
import { InputError } from "../support/errors.ts";
import type { JudgedClaim } from "./dashboard.ts";

/** Each claim that was asked for against each run, and a shipped claim against the run that `reproduce` named for it. */
export async function judgeClaims(runs: Run[], asked: string[]): Promise<JudgedClaim[]> {
  const judged: JudgedClaim[] = [];
  for (const run of runs) {
    const own = shippedClaims().filter((name) => name === run.manifest.name);
    for (const spec of new Set([...asked, ...own])) judged.push(await judge(readClaim(spec), run));
  }
  return judged;
}

async function judge(claim: Claim, { run, dir }: Run): Promise<JudgedClaim> {
  const { name, score } = claim;
  try {
    const reproduction = await judgeClaim(claim, dir);
    const { verdict, margin, measured, cell } = reproduction;
    const figures = { verdict, score, margin, measured, cell: { ...nameOf(cell), run } };
    return { name, run, answer: reproductionInWords(reproduction), figures };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const headline = [error.message.replace(dir, run).replace("--cell", "reproduce --cell")];
    return { name, run, answer: { headline, sections: [], notes: [] }, figures: null };
  }
}
