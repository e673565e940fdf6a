import { setImmediate } from "node:timers/promises";
import type { Money } from "../billing/money.ts";
import { tariffWarnings } from "../billing/outlook.ts";
import { type Model, pinWarnings } from "../gateway/models.ts";
import type { ForkPoint } from "../results/record.ts";
import { openSandboxProvider } from "../sandbox/index.ts";
import type { SandboxName, SandboxProvider } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { packagePath } from "../support/package-path.ts";
import { type FoundTask, loadTask, type TaskEntry } from "../tasks/find.ts";
import { withGrants } from "../tasks/grants.ts";
import { resolveAxes } from "./axes.ts";
import { type Arm, crossAxes, type LeftOut, requirePrices } from "./cells.ts";
import { grantsOf } from "./grants.ts";
import type { Grid, GridSettings } from "./grid.ts";
import { planJudge } from "./judge/plan.ts";
import { refuseRevealingFolders, refuseUnmeteredCaps } from "./own-harnesses.ts";
import type { Shard } from "./shard.ts";
import type { Attempt } from "./trial.ts";
import { refuseUnfitTasks } from "./unfit.ts";

const MAX_TRIALS = 1_000_000;
const MAX_OVERLAP_MS = 2_000;

/** A grid checked and resolved: all that a run needs, found without spending anything. */
export interface Plan {
  name: string;
  source: string;
  arms: Arm[];
  leftOut: LeftOut[];
  tasks: FoundTask[];
  /** Set when some task is graded by a model. */
  judge?: Model | undefined;
  repeats: number;
  /** A pilot lowers this, and so runs only the first trials of the order. */
  trials: number;
  seed: number;
  provider: SandboxProvider;
  concurrency: number;
  retries: number;
  caps?: GridSettings["caps"];
  outageSec?: number | undefined;
  budget: Money | undefined;
  window: "any" | "off-peak";
  warnings: string[];
  /** Set when `tasks` are one shard of `all`. */
  shard?: Shard & { tasks: string[]; dealt: string[]; all: FoundTask[] };
  /** Set for a plan of one trial that starts from a recording. `prepare` makes an attempt do so. */
  fork?: { point: ForkPoint; prepare(attempt: Attempt): Attempt };
}

export interface PlanOptions {
  /** Kept out of every sandbox's sight. */
  runDir?: string;
  /** What `sandbox: auto` tries, in order. */
  auto?: SandboxName[];
}

export async function planGrid(grid: Grid, { runDir, auto = ["docker", "local"] }: PlanOptions = {}): Promise<Plan> {
  const { name, source } = grid;
  const {
    repeats = 1,
    seed = 0,
    sandbox = "auto",
    concurrency = 4,
    retries = 2,
    budget,
    window = "any",
  } = grid.settings;
  const axes = await resolveAxes(grid, runDir ? (await import("./pins.ts")).pinsOf(runDir) : []);
  const needsModel = axes.harnesses.find(({ adapter }) => adapter.protocols.length > 0);
  if (needsModel && axes.models.length === 0) {
    throw new InputError(`${source}: ${needsModel.id} needs a model. Add "models:" to a grid, or pass -m.`);
  }

  const secret = [...axes.allTasks.map(({ dir }) => dir), ...(runDir ? [runDir] : [])];
  const { found, opening } = await loadWhileOpening(axes.tasks, () =>
    openSandboxProvider(sandbox === "auto" ? auto : [sandbox], [packagePath(), ...secret]),
  );

  const judge = await planJudge(grid, found, axes.models);
  const grants = grantsOf(grid.settings, grid.locate("pass_env"), [...axes.models, ...(judge ? [judge] : [])]);
  const tasks = found.map((task) => withGrants(task, grants));
  const { arms, leftOut } = crossAxes(axes, grid.settings.limits ?? {});
  if (arms.length === 0) {
    throw new InputError(
      `${grid.locate("profiles")}: no cell can run: ${leftOut.map(({ reason }) => reason).join("; ")}.`,
    );
  }
  const trials = arms.length * tasks.length * repeats;
  if (trials > MAX_TRIALS)
    throw new InputError(`${source}: ${trials} trials are too many. The limit is ${MAX_TRIALS}.`);
  refuseUnmeteredCaps(grid, arms);
  requirePrices(arms, budget);

  if (window === "off-peak") (await import("./window.ts")).requireWindow(arms, tasks, judge);

  refuseRevealingFolders(axes.harnesses, secret);
  const provider = await opening;
  await refuseUnfitTasks(tasks, arms, provider);

  const settings = {
    judge,
    repeats,
    seed,
    concurrency,
    retries,
    budget,
    window,
    caps: grid.settings.caps,
    outageSec: grid.settings.outage_sec,
  };
  return { name, source, arms, leftOut, tasks, trials, provider, warnings: warningsOf(arms), ...settings };
}

/** The sandbox's fault is left in `opening`, so that one in the grid is reported first. */
async function loadWhileOpening(
  entries: TaskEntry[],
  open: () => Promise<SandboxProvider>,
): Promise<{ found: FoundTask[]; opening: Promise<SandboxProvider> }> {
  const start = performance.now();
  let opening = open();
  opening.catch(() => {});
  const found: FoundTask[] = [];
  for (const entry of entries) found.push(await setImmediate(loadTask(entry)));
  // Hashing a large task can use up the time that an engine has to answer, and `auto` would then pass it over.
  if (performance.now() - start > MAX_OVERLAP_MS) {
    opening = opening.then(open, open);
    opening.catch(() => {});
  }
  return { found, opening };
}

export function warningsOf(arms: Arm[]): string[] {
  const warnings = arms.flatMap(({ link, profile, harness }) => {
    if (harness.adapter.unmetered) {
      return [`${harness.id} is unmetered: its cost, tokens and turns will be unknown, and its model is not checked.`];
    }
    if (!link) return [];
    const { id, tariff } = link.model;
    const ofPrice = tariff
      ? tariffWarnings(tariff, Date.now())
      : [`Model "${id}" has no price, so its cost will be unknown.`];
    return [...ofPrice, ...pinWarnings(link.model, profile)];
  });
  return [...new Set(warnings)];
}
