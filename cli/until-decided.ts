// Joins the runner to the sequential tests, which lie above it.
import { type CellName, differingAxes } from "../analysis/cells.ts";
import { type Decision, planOf, saveDecision } from "../analysis/early-stop.ts";
import { counted } from "../analysis/formats.ts";
import { DEFAULT_MARGIN } from "../analysis/gate/checks.ts";
import { labelsAmong, selectCell, withoutPrefix } from "../analysis/select.ts";
import { BestArmTest, MarginTest, Referee, type SequentialTest } from "../analysis/sequential.ts";
import type { Summary } from "../analysis/summary.ts";
import { pointsApart } from "../analysis/verdict-wording.ts";
import { markedLabel } from "../analysis/wording.ts";
import type { Manifest } from "../results/manifest.ts";
import type { AttemptRecord, Cell, Status } from "../results/record.ts";
import { isRunFolder, readAttempts, readManifest } from "../results/run-folder.ts";
import { distinctRuns, readRuns } from "../results/runs.ts";
import { foldersOf } from "../results/shards.ts";
import { trialId } from "../results/trial-id.ts";
import { interleave } from "../runner/order.ts";
import type { Plan } from "../runner/plan.ts";
import type { StopRule } from "../runner/run.ts";
import { InputError } from "../support/errors.ts";
import { EXIT } from "./exit-codes.ts";

export interface DecisionFlags {
  baseline?: string;
  baselineCell?: string;
  margin?: number;
}

/** An arm of the question, and the id of its trial of a task and repeat if it has one. */
interface Side extends CellName {
  dir: string;
  trial(task: string, repeat: number): string | undefined;
}

type Found = number | "pass" | "fail";

/** Hears a run's trials, and says when no more are needed. */
export class Decider implements StopRule {
  readonly #enough = new AbortController();
  readonly #runDir: string;
  readonly #sides: Side[];
  readonly #margin: number | null;
  readonly #referee: Referee<Found>;

  constructor(plan: Plan, runDir: string, { baseline, baselineCell, margin }: DecisionFlags) {
    const own = plan.arms.map(({ cell }): Side => {
      return { ...cell, run: runDir, dir: runDir, trial: (task, repeat) => trialId(cell, task, repeat) };
    });
    const earlier = baseline === undefined ? undefined : earlierSide(baseline, baselineCell, runDir);
    const base =
      earlier?.side ?? (baselineCell === undefined ? undefined : selectCell(own, baselineCell, "--baseline-cell"));
    const sides = [...own.filter((side) => side !== base), ...(base ? [base] : [])];
    if (base && sides.length !== 2) {
      throw new InputError(`--until-decided gates one candidate, and this grid has ${sides.length - 1}.`);
    }
    if (!base && margin !== undefined) throw new InputError("--margin needs --baseline or --baseline-cell.");
    if (sides.length < 2) throw new InputError("--until-decided needs a second cell in the grid, or --baseline RUN.");

    const places = [...interleave({ ...plan, arms: plan.arms.slice(0, 1) })];
    const rounds = places
      .map(({ task, repeat }) => sides.flatMap((side) => side.trial(task.name, repeat) ?? []))
      .filter((round) => round.length === sides.length);
    if (rounds.length < places.length) {
      throw new InputError(
        `--baseline: ${baseline} has only ${rounds.length} of the ${places.length} trials to pair with. Run no more tasks or repeats than it did.`,
      );
    }
    this.#runDir = runDir;
    this.#sides = sides;
    this.#margin = base ? (margin ?? DEFAULT_MARGIN) : null;
    const refereeAfter = (statuses: [string, Status][]): Referee<Found> => {
      const test: SequentialTest<Found> = this.#margin ? new MarginTest(this.#margin) : new BestArmTest(sides.length);
      return new Referee(test, rounds, [...statuses, ...(earlier?.statuses ?? [])]);
    };
    // A resume runs the errors again, unless the answer stands even with them.
    const ended = [...lastAttempts(runDir)].map(([trial, { status }]): [string, Status] => [trial, status]);
    const resumed = refereeAfter(ended);
    this.#referee = resumed.answer === undefined ? refereeAfter(ended.filter((it) => it[1] !== "error")) : resumed;
    this.#check();
  }

  get enough(): AbortSignal {
    return this.#enough.signal;
  }

  record({ trial, status }: AttemptRecord): void {
    this.#referee.record(trial, status);
    this.#check();
  }

  /** Keeps the decision in the run folder, and sets the exit code. */
  conclude({ cells }: Summary): { headline: string; decision: Decision | null } {
    const { answer, roundsHeard: rounds } = this.#referee;
    const chosen = this.#sides[typeof answer === "number" ? answer : 0];
    if (answer === undefined || !chosen) {
      process.exitCode ??= EXIT.incomplete;
      const next = this.#margin ? "gate" : "compare";
      const headline = `Undecided after ${counted(rounds, "trial")} of each cell. Raise the repeats to go on, or see what ${next} says.`;
      return { headline, decision: null };
    }
    const scripted = cells.some((cell) => cell.scripted && differingAxes(cell, chosen).length === 0);
    const rivals = this.#sides.filter((side) => side !== chosen);
    const label = labelsAmong(this.#sides);
    const finding = this.#margin
      ? `is ${answer === "pass" ? "not " : ""}more than ${pointsApart(this.#margin)} below`
      : "is better than";
    const evidence = `by an anytime-valid test at 5% after ${counted(rounds, "trial")} of each`;
    const cellOf = ({ model, harness, profile }: Cell): Cell => ({ model, harness, profile });
    const decision: Decision = {
      verdict: typeof answer === "number" ? "best" : answer,
      cell: cellOf(chosen),
      rivals: rivals.map((side) => {
        const manifest = manifestIn(side.dir);
        return { ...cellOf(side), created_at: manifest.created_at, tasks: planOf(manifest).tasks };
      }),
      margin: this.#margin,
      rounds,
      plan: planOf(readManifest(this.#runDir)),
      sentence: `On these tasks, ${markedLabel({ label: label(chosen), scripted })} ${finding} ${rivals.map(label).join(", ")}, ${evidence}.`,
    };
    saveDecision(this.#runDir, decision);
    process.exitCode = answer === "fail" ? EXIT.checkFailed : EXIT.done;
    return { headline: `Decided. ${decision.sentence}`, decision };
  }

  #check(): void {
    if (this.#referee.answer !== undefined) this.#enough.abort();
  }
}

/** As `gate` will read it, with all its shards. */
function manifestIn(dir: string): Manifest {
  return readRuns([dir])[0]?.manifest ?? readManifest(dir);
}

function lastAttempts(dir: string): Map<string, AttemptRecord> {
  const attempts = foldersOf(dir).flatMap((it) => [...readAttempts(it)]);
  return new Map(attempts.filter(({ label }) => label !== "interrupted").map((it) => [it.trial, it]));
}

/** Each of its trials is paired once: one used twice would count its luck twice. */
function earlierSide(
  dir: string,
  selector: string | undefined,
  runDir: string,
): { side: Side; statuses: Map<string, Status> } {
  const { cells } = manifestIn(dir);
  if (isRunFolder(runDir) && distinctRuns(readRuns([dir, runDir])).length === 1) {
    throw new InputError("--baseline is the folder being run. Name one of its cells with --baseline-cell alone.");
  }
  const named = cells.map((cell) => ({ ...cell, run: dir }));
  const cell = selector === undefined ? named[0] : selectCell(named, selector, "--baseline-cell");
  if (!cell || (selector === undefined && named.length > 1)) {
    throw new InputError(`--baseline: ${dir} holds ${counted(named.length, "cell")}. Choose one with --baseline-cell.`);
  }
  const trials = [...lastAttempts(dir).values()].filter((it) => differingAxes(it, cell).length === 0);
  // No id of the runner's starts with a digit and a space.
  const idOf = (task: string, repeat: number): string => `${repeat} ${task}`;
  const statuses = new Map(trials.map((it) => [idOf(it.task, it.repeat_index), it.status]));
  const trial: Side["trial"] = (task, repeat) =>
    [idOf(task, repeat), idOf(withoutPrefix(task), repeat)].find((id) => statuses.has(id));
  return { side: { ...cell, dir, trial }, statuses };
}
