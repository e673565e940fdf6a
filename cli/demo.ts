import { join, resolve } from "node:path";
import { writeReport } from "../dashboards/report.ts";
import { startScriptedModel } from "../gateway/scripted/index.ts";
import { DEMO_MODELS, DEMO_TASKS, demoScript } from "../runner/demo-script.ts";
import { readGrid } from "../runner/grid.ts";
import { planGrid } from "../runner/plan.ts";
import { findTasks } from "../tasks/find.ts";
import { overridesFrom } from "./overrides.ts";
import { print, printJson, printNote } from "./print.ts";
import { runWithProgress } from "./run.ts";
import { summaryTable } from "./summary-table.ts";

export async function runDemo({ output, json }: { output?: string; json?: boolean }): Promise<void> {
  const runDir = output ?? join("runs", `demo-${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}`);
  const server = await startScriptedModel(demoScript(findTasks("starter", ".")));
  try {
    const models = DEMO_MODELS.map(({ id, tariff }) => ({ id, tariff, base_url: `${server.origin}/v1` }));
    const settings = {
      name: "demo",
      models,
      profiles: ["minimal", "standard"],
      tasks: "starter",
      include: DEMO_TASKS,
      repeats: 2,
    };
    // `local` first, since it has no image to download.
    const plan = await planGrid(readGrid(undefined, overridesFrom("demo", settings)), {
      runDir,
      auto: ["local", "docker"],
    });
    printNote("The models are scripted. The sandboxes, the meter and the verifiers are real.");
    const summary = await runWithProgress(plan, runDir);

    const report = resolve(runDir, "report.html");
    await writeReport([runDir], report);
    if (json) printJson({ ...summary, report });
    else print(`${summaryTable(summary)}\n\nReport: ${report}`);
  } finally {
    await server.close();
  }
}
