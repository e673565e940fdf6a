import { type Claim, readClaim, shippedClaims } from "../analysis/reproduce/claim.ts";
import { departuresOf } from "../analysis/reproduce/departures.ts";
import { type ClaimOptions, judgeClaim, marginOf, repeatsFor } from "../analysis/reproduce/judge.ts";
import { claimInWords, departureSection, kindsOf, reproductionInWords } from "../analysis/reproduce/wording.ts";
import { readRuns } from "../results/runs.ts";
import { type GridKey, type Overrides, readGrid } from "../runner/grid.ts";
import { manifestOf } from "../runner/manifest.ts";
import { type Plan, planGrid } from "../runner/plan.ts";
import { InputError } from "../support/errors.ts";
import { asText, type FormatFlags, printAnswer } from "./answer.ts";
import { EXIT } from "./exit-codes.ts";
import { forecastOf, runPilot } from "./forecast.ts";
import { refuseRunFirst } from "./operands.ts";
import { overridesFrom } from "./overrides.ts";
import { showPlan } from "./plan.ts";
import { printNote } from "./print.ts";
import { defaultRunDir, runWithProgress } from "./run.ts";

/** The fewest that give a forecast a range. They are the run's own first trials. */
const PILOT_TRIALS = 3;
const MAX_REPEATS = 10;
/** The flags by which someone chooses to depart from a claim. */
const DEPARTING_KEYS: GridKey[] = [
  "models",
  "harnesses",
  "profiles",
  "include",
  "exclude",
  "tags",
  "exclude_tags",
  "difficulty",
  "sample",
  "max_tasks",
];
const EXITS = {
  reproduced: EXIT.done,
  "not reproduced": EXIT.checkFailed,
  inconclusive: EXIT.incomplete,
  "not comparable": EXIT.incomplete,
};

export type ReproduceFlags = ClaimOptions & FormatFlags & { output?: string; from?: string[]; dryRun?: boolean };

export async function reproduce(
  spec: string,
  run: string | undefined,
  overrides: Overrides,
  flags: ReproduceFlags,
): Promise<void> {
  // `reproduce NAME` runs into a folder of that name, from beside which NAME is still the claim.
  if (!shippedClaims().includes(spec)) refuseRunFirst(spec, [], "reproduce CLAIM");
  const claim = readClaim(spec);
  if (run !== undefined && (Object.keys(overrides).length > 0 || flags.output || flags.from || flags.dryRun)) {
    throw new InputError(`With a run, reproduce only judges it. To run into ${run}, write -o ${run}.`);
  }
  const runDir = run ?? (await runClaim(claim, overrides, flags));
  if (runDir === undefined) return;
  const reproduction = await judgeClaim(claim, runDir, flags);
  printAnswer(reproductionInWords(reproduction), reproduction, flags);
  process.exitCode = EXITS[reproduction.verdict];
}

/** The run folder, or undefined if there is nothing to judge. */
async function runClaim(claim: Claim, overrides: Overrides, flags: ReproduceFlags): Promise<string | undefined> {
  const { from = [], dryRun, json } = flags;
  readRuns(from);
  const { plan, runDir } = await planClaim(claim, overrides, flags);
  warnOfDepartures(claim, plan, dryRun || DEPARTING_KEYS.some((key) => key in overrides));
  if (!dryRun && from.length === 0) await runPilot(plan, PILOT_TRIALS, runDir);
  if (process.exitCode === EXIT.interrupted) return undefined;

  const forecast = await forecastOf(plan, { from, runDir, start: Date.now() });
  if (dryRun) {
    showPlan(plan, json, forecast);
    return undefined;
  }
  printNote(`\n${forecast.text}\n`);
  await runWithProgress(plan, runDir);
  return process.exitCode === EXIT.interrupted ? undefined : runDir;
}

async function planClaim(
  claim: Claim,
  overrides: Overrides,
  flags: ReproduceFlags,
): Promise<{ runDir: string; plan: Plan }> {
  const { name, suite, model, harness, sampling, limits, dir } = claim;
  if (!overrides.tasks && !suite.path) {
    throw new InputError(
      `${name} needs the ${suite.size} tasks of ${suite.name}, which are not shipped. Name their folder with -p.`,
    );
  }
  if (!overrides.harnesses && !harness) throw new InputError(`${name} does not state its harness. Choose one with -a.`);
  if (!overrides.profiles && claim.tools === false && !claim.profile) {
    throw new InputError(
      `${name} was measured without tools, and no shipped profile is. Name your own with --profile.`,
    );
  }

  const settings = {
    name,
    models: [model],
    harnesses: harness,
    // Sampling is a sweep of one value. A profile that a flag names is run as it is.
    ...(!overrides.profiles && { profiles: claim.profile, ...sampling }),
    tasks: suite.path,
    limits: limits && { ...limits, cost: limits.cost && `${limits.cost.amount} ${limits.cost.currency}` },
    repeats: claim.repeats ?? Math.min(MAX_REPEATS, repeatsFor(claim, marginOf(claim, flags)) ?? MAX_REPEATS),
  };
  const grid = readGrid(undefined, { ...overridesFrom(name, settings), ...overrides });
  const baseDir = (key: GridKey): string => (key in overrides ? grid.baseDir(key) : dir);
  const runDir = flags.output ?? defaultRunDir(grid);
  return { runDir, plan: await planGrid({ ...grid, source: `the claim ${name}`, baseDir }, { runDir }) };
}

/** Money is spent on a run that cannot be compared only when a flag asked for the departure. */
function warnOfDepartures(claim: Claim, plan: Plan, isWanted: boolean): void {
  const [arm, another] = plan.arms;
  if (!arm || another) throw new InputError(`A claim is about one cell, and these flags make ${plan.arms.length}.`);
  const departures = departuresOf(claim, {
    ...{ ...arm.cell, source: { manifest: manifestOf(plan) }, taskNames: plan.tasks.map(({ name }) => name) },
    ...{ scripted: false, translated: arm.link?.translated ?? false, sandboxes: [plan.provider.name] },
    ...{ started: { first: Date.now(), median: Date.now() }, tool_calls: 0 },
  });
  const blocking = kindsOf(departures, "blocks");
  const headline = blocking
    ? `This run will not be comparable with ${claimInWords(claim)}: it differs in ${blocking}.`
    : `Reproducing ${claimInWords(claim)}.`;
  const text = asText({ headline: [headline], sections: departureSection(departures), notes: [] });
  if (blocking && !isWanted) throw new InputError(text);
  printNote(`${text}\n`);
}
