import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { bash, project, scriptedModel } from "../support/grids.ts";
import { canStartEngine, ownEngine, PATIENT } from "./support.ts";

test.runIf(canStartEngine)(
  "a container that is removed or killed, and an engine that restarts, each cost one retry",
  { timeout: 240_000 },
  async () => {
    const engine = await ownEngine();
    onTestFinished(engine.remove, 60_000);
    let isCalm = false;
    const model = await scriptedModel((_, turn) =>
      turn ? { text: "Done." } : bash(isCalm ? "touch done" : "sleep 200"),
    );
    const grid = project({ models: [model.spec], sandbox: "docker", repeats: 2, retries: 3 });
    const running = grid.run([], engine.env);
    const containersOf = async (attempt) => {
      await vi.waitUntil(() => model.requests.length === 2 * attempt, PATIENT);
      return engine.docker("ps", "-q");
    };

    await engine.docker("rm", "-f", ...(await containersOf(1)));
    // As the host's own shortage of memory would, with no word to the engine.
    for (const pid of await engine.docker("inspect", "-f", "{{.State.Pid}}", ...(await containersOf(2)))) {
      process.kill(Number(pid), "SIGKILL");
    }
    await containersOf(3);
    isCalm = true;
    await engine.stop();
    await sleep(1_500);
    await engine.start();

    const { exitCode, stderr } = await running;
    expect(exitCode, stderr).toBe(0);
    const rows = await grid.sql(
      "SELECT list(coalesce(label, status) ORDER BY attempt) AS ends FROM attempts GROUP BY trial",
    );
    expect(rows).toEqual(Array(2).fill({ ends: ["sandbox", "sandbox", "sandbox", "passed"] }));
    expect(await engine.docker("ps", "-aq")).toEqual([]);
  },
);
