// Finds what would stop a run, without spending or building anything.
import { resolveModel } from "../../gateway/resolve-model.ts";
import { InputError } from "../../support/errors.ts";
import type { Finding } from "../../support/finding.ts";
import { currencyOf } from "../axes.ts";
import type { Grid } from "../grid.ts";
import { planGrid } from "../plan.ts";
import { checkDisks } from "./disk.ts";
import { checkModel } from "./model.ts";
import { checkSandboxes } from "./sandboxes.ts";

export async function examine(grid: Grid, runDir: string): Promise<Finding[]> {
  const { models = [], judge, tasks, sandbox = "auto", caps } = grid.settings;
  const specs = [
    ...models.map((spec) => ({ spec, baseDir: grid.baseDir("models") })),
    ...(judge ? [{ spec: judge, baseDir: grid.baseDir("judge") }] : []),
  ];
  const ofModels = specs.map(({ spec, baseDir }) =>
    orMistake("model", async () => checkModel(await resolveModel(spec, { baseDir, currency: currencyOf(grid) }))),
  );
  const [sandboxes, ...others] = await Promise.all([
    checkSandboxes(sandbox, caps?.processes),
    checkDisks(runDir),
    ...ofModels,
  ]);
  // Without a sandbox, the plan would only say so again.
  const canPlan = tasks && sandboxes.every(({ status }) => status !== "failed");
  const ofGrid = canPlan ? await orMistake("grid", () => checkGrid(grid)) : [];
  return [sandboxes, ...others, ofGrid].flat();
}

async function checkGrid(grid: Grid): Promise<Finding[]> {
  const { trials, provider } = await planGrid(grid);
  return [
    {
      check: "grid",
      status: "ok",
      detail: `${trials} ${trials === 1 ? "trial" : "trials"} can run on ${provider.name}`,
    },
  ];
}

async function orMistake(check: string, run: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ check, status: "failed", detail: error.message, fix: "Correct that, and run doctor again." }];
  }
}
