import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readCells } from "../../analysis/cells.ts";
import { exportRuns } from "../../analysis/export.ts";
import { Database } from "../../results/database.ts";
import { importRuns } from "../../results/import/index.ts";
import { readAttempts } from "../../results/run-folder.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { attempt, writeRun } from "../support/runs.ts";

test("CSV keeps formulas as text and numbers as numbers, and import reads it back", async () => {
  const drawn = fc.sample(fc.string({ unit: fc.constantFrom(..."='\"+-@,;\n a中"), minLength: 1 }), {
    seed: 1,
    numRuns: 200,
  });
  const tasks = [...new Set(["=1+1", "+x", "-1", "@me", "'=x", "007", "null", ...drawn.map((it) => it.trim() || "x")])];
  const failed = {
    status: "failed",
    label: "loop",
    reward: -1,
    cost: "0.000000003625",
    output_tokens: null,
    scripted: true,
    model_graded: true,
  };
  const attempts = tasks.map((task) => attempt({ task, ...failed }));
  const [file, back] = [join(scratch(), "t.csv"), join(scratch(), "back")];
  await exportRuns([await writeRun({ attempts })], file, { format: "csv" });

  const rows = parse(readFileSync(file), { columns: true });
  expect(rows.filter(({ task }) => /^[=+\-@]/.test(task))).toEqual([]);
  expect(rows.find(({ task }) => task === "'=1+1")).toMatchObject({
    reward: "-1.0",
    cost: "0.000000003625",
    output_tokens: "",
  });
  await importRuns([file], back);
  const read = [...readAttempts(back)];
  expect(read.map(({ task }) => task).sort()).toEqual(tasks.sort());
  expect(read[0]).toMatchObject({ ...failed, started_at: attempts[0].started_at, cache_write_tokens: 0 });
});

test("Parquet and DuckDB files hold exact money, and replace nothing unasked", async () => {
  const [run, cwd] = [
    await writeRun({ attempts: [attempt({ cost: "0.1" }), attempt({ task: "u", cost: "0.2" })] }),
    scratch(),
  ];
  await exportRuns([run], join(cwd, "r.parquet"), { format: "parquet", table: "requests" });
  expect((await harnessgrid(["export", run, "-o", "it's.duckdb"], { cwd })).stdout).toMatch(/^Wrote 2 trials/);
  await expect(exportRuns([run], join(cwd, "it's.duckdb"), { format: "duckdb" })).rejects.toThrow(/--force/);

  const instance = await DuckDBInstance.create(join(cwd, "it's.duckdb"));
  const query = `SELECT (SELECT sum(cost) = 0.3 FROM trials), (SELECT sum(cost) = 0.3 FROM '${cwd}/r.parquet'), (SELECT count(*) FROM duckdb_tables())`;
  expect((await (await instance.connect()).runAndReadAll(query)).getRows()).toEqual([[true, true, 5n]]);
  instance.closeSync();
});

test.each([
  ["csv", "It also lists 10 unfinished trials."],
  ["atif", "other-trials.jsonl lists 7 trials with no transcript and 10 unfinished trials."],
])("a run that stopped early has the same missing trials after a round trip through %s", async (format, said) => {
  const cells = ["a", "b", "never"].map((model) => ({ model, harness: "builtin", profile: "minimal" }));
  const ended = [
    ...[0, 1].flatMap((repeat_index) => cells.slice(0, 2).map((cell) => ({ ...cell, task: "t", repeat_index }))),
    ...[0, 1].map((repeat_index) => ({ ...cells[0], task: "it's", repeat_index })),
    { ...cells[1], task: "it's", repeat_index: 0 },
    { ...cells[1], task: "it's", repeat_index: 1, status: "error", label: "setup", reward: null },
  ].map((fields) => attempt(fields));
  const run = await writeRun({
    attempts: ended,
    steps: [{ role: "agent", text: "Done." }],
    manifest: { cells, repeats: 2, tasks: { t: {}, "it's": {}, unstarted: {} } },
  });
  const cwd = scratch();
  const out = format === "csv" ? "out.csv" : "out";
  const countsOf = (dir) =>
    Database.over([dir], async (database) =>
      Object.fromEntries(
        (await readCells(database)).flatMap(({ model, tasks }) =>
          [...tasks].map(([task, { passed, errors, planned }]) => [`${model} ${task}`, [passed, errors, planned]]),
        ),
      ),
    );

  expect((await harnessgrid(["export", run, "--format", format, "-o", out], { cwd })).stdout).toContain(said);
  for (const added of [8, 0]) {
    const { stdout } = await harnessgrid(["import", out, "-o", "back"], { cwd });
    expect(stdout).toMatch(new RegExp(`^Added ${added} trials.*7 of 18 trials graded`, "s"));
    expect(await countsOf(join(cwd, "back"))).toEqual(await countsOf(run));
  }
});

test("repeats that never began stay missing, until a later import brings them", async () => {
  const head = "task,status\nt,passed\nu,passed\nu,Unfinished\n";
  const cwd = scratch({ "early.csv": `${head}t,unfinished\n`, "later.csv": "task,status\nt,passed\nt,failed\n" });
  const imported = async (file) => (await harnessgrid(["import", file, "-o", "back"], { cwd })).stdout;
  expect(await imported("early.csv")).toContain("2 of 4 trials graded");
  expect(await imported("later.csv")).toContain("3 of 4 trials graded");
});
