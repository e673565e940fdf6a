import { renameSync, rmSync } from "node:fs";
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
  // The second begins late, and the first takes the new tasks in two goes.
  writeFiles(grid.dir, tasksNamed("f"));
  await shard(1);
  writeFiles(grid.dir, tasksNamed("gh"));
  await shard(2);
  expect((await harnessgrid(["report", "run", "-o", "run.html"], { cwd: grid.dir })).exitCode).toBe(0);
  await shard(1);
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

  grid.setGrid({ harnesses: ["oracle", "nop"], caps: { processes: 500 } });
  await shard(1, "z");
  rmSync(join(y, "shard-1-of-2"), { recursive: true, force: true });
  renameSync(join(grid.dir, "z/shard-1-of-2"), join(y, "shard-1-of-2"));
  expect((await harnessgrid(["sql", counts, y])).stderr).toMatch(
    /are not shards of one run: they differ in their caps\./,
  );
});

test("the shards together stay within the grid's budget", async () => {
  const model = await scriptedModel(() => ({ text: "No.", usage: { output: 1000 } }), {
    tariff: { currency: "USD", input: 0, output: 1000 },
    compat: { max_output_tokens: 1000 },
  });
  const grid = project({ models: [model.spec], budget: "6 USD", repeats: 5, concurrency: 1 }, tasksNamed("abc"));
  await Promise.all([1, 2].map((index) => grid.run(["--shard", `${index}/2`])));
  // What the shards have spent stays spent when new tasks change how many each has.
  writeFiles(grid.dir, tasksNamed("de"));
  await Promise.all([1, 2].map((index) => grid.run(["--shard", `${index}/2`])));
  const spent = (index) =>
    sql("SELECT sum(cost)::DOUBLE AS cost FROM requests", join(grid.runDir, `shard-${index}-of-2`));
  expect([await spent(1), await spent(2)]).toEqual([[{ cost: 4 }], [{ cost: 2 }]]);
  const { forecast } = JSON.parse((await grid.plan(["-o", "run", "--json"])).stdout);
  expect(forecast).toMatchObject({ trials: 19, cells: [{ basis: { trials: 6 } }], budget: { spent: 6, left: 0 } });
});

test("a shard that could not be read with the others is refused before it spends", async () => {
  const model = await scriptedModel(() => ({ text: "No." }));
  const grid = project({ models: [model.spec] }, tasksNamed("abc"));
  await grid.run(["--shard", "2/2"]);
  grid.setGrid({ models: [{ ...model.spec, model: "another" }] });
  const refusals = { "0/2": "as in 2/8", "1/3": "run is split in 2", "1/2": 'models: "m" differs in its model' };
  for (const [shard, message] of Object.entries(refusals)) {
    expect(await grid.run(["--shard", shard])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  }
  expect(model.requests).toHaveLength(1);
});

test("so is a shard that has begun, and a task with no grade can be mended in its own shard", async () => {
  const model = await scriptedModel(() => ({ text: "No." }));
  const broken = { ...task("a", { test: "true" }), ...task("b", { test: "true" }) };
  const grid = project({ models: [model.spec], retries: 0 }, broken);
  const shard = (index) => grid.run(["--shard", `${index}/2`]);
  for (const index of [1, 2]) await shard(index);
  writeFiles(grid.dir, { ...tasksNamed("ab"), "tasks/a/instruction.md": "Do A.", "tasks/b/instruction.md": "Do B." });
  await shard(1);
  expect(await grid.sql("SELECT status FROM trials ORDER BY ALL")).toEqual([{ status: "error" }, { status: "failed" }]);

  const withSecond = (name) => grid.setGrid({ models: [model.spec, { ...model.spec, id: "n", model: name }] });
  withSecond("v1");
  await shard(1);
  withSecond("v2");
  const paidFor = model.requests.length;
  expect(await shard(2)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('"n" differs in its model') });
  expect(model.requests).toHaveLength(paidFor);
});
