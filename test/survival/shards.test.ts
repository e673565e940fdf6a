import { join } from "node:path";
import { expect, test } from "vitest";
import { harnessgrid, sql, writeFiles } from "../support/cli.ts";
import { project, scriptedModel, task } from "../support/grids.ts";

const tasksNamed = (names) => Object.assign({}, ...[...names].map((name) => task(name)));

test("shards split a grid by task, keep their tasks when it grows, and read as one run", async () => {
  const grid = project({ harnesses: ["oracle", "nop"] }, tasksNamed("abcde"));
  const shard = (index, output = "run") =>
    harnessgrid(["run", "grid.yaml", "--shard", `${index}/2`, "-o", output], { cwd: grid.dir });
  const both = async (...outputs) =>
    (await Promise.all([shard(1, outputs[0]), shard(2, outputs[1])])).map((it) => it.exitCode);
  const counts =
    "SELECT run, count(*) AS trials, count(DISTINCT trial) AS distinct_trials, sum(attempts) AS attempts FROM trials GROUP BY ALL ORDER BY run";

  expect((await shard(1)).stdout).toContain("6 of 10 trials graded");
  await shard(2);
  writeFiles(grid.dir, tasksNamed("fgh"));
  expect(await both()).toEqual([0, 0]);
  const whole = { trials: 16, distinct_trials: 16, attempts: 16 };
  expect(await grid.sql(counts)).toEqual([{ run: "run", ...whole }]);
  const { stdout } = await harnessgrid(["compare", "run"], { cwd: grid.dir });
  expect(stdout).toMatch(/^oracle is better than nop by 100 points on 8 tasks/);

  await both("x", "y");
  const [x, y] = ["x", "y"].map((name) => join(grid.dir, name));
  expect(await sql(counts, x, y)).toEqual([{ run: "x", ...whole }]);
  await shard(2, "x");
  expect(await sql(counts, grid.runDir, x)).toEqual([
    { run: "run", ...whole },
    { run: "x", ...whole },
  ]);

  writeFiles(grid.dir, { "tasks/a/instruction.md": "Do another thing." });
  await shard(1, "y");
  expect((await harnessgrid(["sql", counts, y])).stderr).toMatch(
    /are not shards of one run: they differ in their tasks\.$/,
  );
});

test("the shards together stay within the grid's budget", async () => {
  const model = await scriptedModel(() => ({ text: "No.", usage: { output: 1000 } }), {
    tariff: { currency: "USD", input: 0, output: 1000 },
    compat: { max_output_tokens: 1000 },
  });
  const grid = project({ models: [model.spec], budget: "6 USD", repeats: 5, concurrency: 1 }, tasksNamed("abc"));
  await Promise.all([1, 2].map((index) => grid.run(["--shard", `${index}/2`])));
  const spent = (index) =>
    sql("SELECT sum(cost)::DOUBLE AS cost FROM requests", join(grid.runDir, `shard-${index}-of-2`));
  expect([await spent(1), await spent(2)]).toEqual([[{ cost: 4 }], [{ cost: 2 }]]);
  expect(await grid.run(["--shard", "0/2"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("as in 2/8"),
  });
});
