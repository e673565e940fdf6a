import { isDeepStrictEqual } from "node:util";
import { type Model, requirePrice } from "../../gateway/models.ts";
import { resolveModel } from "../../gateway/resolve-model.ts";
import { InputError } from "../../support/errors.ts";
import type { Task } from "../../tasks/types.ts";
import { currencyOf } from "../axes.ts";
import type { Grid } from "../grid.ts";

/** The grid's judge, or undefined when none of these tasks needs one. */
export async function planJudge(grid: Grid, tasks: Task[], models: Model[]): Promise<Model | undefined> {
  const { judge: spec, budget } = grid.settings;
  const where = { baseDir: grid.baseDir("judge"), currency: currencyOf(grid) };
  const judged = tasks.filter((task) => task.judge);
  // The task has one question, and its record cannot say which step a verdict was for.
  const stepped = judged.find(({ steps }) => steps.length > 1);
  if (stepped) throw new InputError(`${stepped.dir}: a judge model cannot grade a task that has several steps.`);
  try {
    const judge = spec === undefined ? undefined : await resolveModel(spec, where);
    if (!judged[0]) return undefined;
    if (!judge) {
      const which =
        judged.length > 1 ? `${judged.length} tasks, such as ${judged[0].name}, are` : `${judged[0].name} is`;
      throw new InputError(`${which} graded by a judge model. Add "judge:" to a grid, or pass --judge.`);
    }
    if (models.some((model) => model.id === judge.id && !isDeepStrictEqual(model, judge))) {
      throw new InputError(`the judge and a model are both "${judge.id}", and differ. Give the judge another id.`);
    }
    if (budget) requirePrice(judge, budget.currency);
    return judge;
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${grid.locate("judge")}: ${error.message}`) : error;
  }
}
