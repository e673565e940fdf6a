import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exportRuns } from "../../analysis/export.ts";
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
