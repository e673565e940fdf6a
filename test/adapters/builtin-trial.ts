import { expect } from "vitest";
import { project, scriptedModel, task, toolResults, turns } from "../support/grids.ts";

export const call = (name, input) => ({ toolCalls: [{ name, arguments: input }] });

/** Runs each step as a turn of one trial, and checks the result that the model got for it. */
export async function expectResults(grid, steps, files = task("one")) {
  const model = await scriptedModel(turns(...steps.map(([turn]) => turn)));
  const trial = project({ ...grid, models: [model.spec] }, files);
  const { exitCode, stderr } = await trial.run();
  expect(exitCode, stderr).toBe(0);
  const expected = steps.map(([, result]) => (result instanceof RegExp ? expect.stringMatching(result) : result));
  expect(toolResults(model)).toEqual(expected);
  return { ...trial, model };
}
