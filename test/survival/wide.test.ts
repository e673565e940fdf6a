import { execa } from "execa";
import { expect, test } from "vitest";
import { BIN } from "../support/cli.ts";
import { bash, project, scriptedModel, task } from "../support/grids.ts";
import { hasDocker } from "../support/sandboxes.ts";
import { barrier, withNetwork } from "./support.ts";

const WIDTHS = [["local", 200, task("one")], ...(hasDocker ? [["docker", 40, withNetwork(task("one"))]] : [])];

test.each(WIDTHS)(
  "on %s, %i trials run at once under a soft limit of 1,024 descriptors",
  { timeout: 300_000 },
  async (sandbox, width, tasks) => {
    const all = barrier();
    let waiting = 0;
    const model = await scriptedModel(async (_, turn) => {
      if (turn > 0) return { text: "Done." };
      if (++waiting === width) all.open();
      await all.wait;
      return bash("touch done");
    });
    const grid = project({ models: [model.spec], sandbox, repeats: width, concurrency: width, retries: 0 }, tasks);
    const command = ["-c", 'ulimit -Sn 1024; exec "$@"', "-", process.execPath, BIN, "run", "grid.yaml", "-o", "run"];
    const { PATH, HOME, DOCKER_HOST } = process.env;
    const running = execa("bash", command, {
      cwd: grid.dir,
      env: { PATH, HOME, DOCKER_HOST },
      extendEnv: false,
      reject: false,
    });
    // A trial that fails to start would keep the others waiting.
    running.stderr.on("data", (text) => /\berror\b/.test(text) && all.open());
    const { exitCode, stderr } = await running;
    expect(exitCode, stderr).toBe(0);
    expect(await grid.sql("SELECT status, count(*) AS n FROM attempts GROUP BY ALL")).toEqual([
      { status: "passed", n: width },
    ]);
  },
);
