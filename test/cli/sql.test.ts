import { appendFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Database } from "../../results/database.ts";
import { RunWriter } from "../../results/run-writer.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { attempt, request, writeRun } from "../support/runs.ts";

const rows = (query, ...dirs) => Database.over(dirs, (database) => database.rows(query));

test("each table gives back the record, whatever the host's time zone and calendar", async () => {
  const row = attempt({ cost: "12345678.000000000000003625", rewards: { a: 0.5 }, detail: "\u009b汉\0" });
  const call = { trial: row.trial, attempt: 1, request: 1, call_id: "c", name: "bash", arguments: "{}", result: null };
  const steps = [
    { role: "agent", text: "", request: 1, calls: [{ id: "c", name: "bash", arguments: "{}", result: null }] },
  ];
  const dir = await writeRun({ attempts: [row], steps });
  const env = { TZ: "Asia/Kathmandu", LC_ALL: "th_TH.UTF-8" };
  const query = async (text) => JSON.parse((await harnessgrid(["sql", text, dir, "--json"], { env })).stdout);
  expect(await query("FROM trials")).toMatchObject([{ run: "run", ...row, attempts: 1 }]);
  expect(await query("FROM requests")).toMatchObject([{ run: "run", ...request(row) }]);
  expect(await query("FROM tool_calls")).toMatchObject([{ run: "run", ...call }]);
  expect(await query("SELECT hour(started_at) h, year(started_at) y, started_at::TIMESTAMP t FROM attempts")).toEqual([
    { h: 2, y: 2027, t: row.started_at },
  ]);
});

test("counts are numbers, and no value or column is lost", async () => {
  const query = `SELECT count(*) a, sum(turns) a, list(turns) list, 9007199254740993 big, 'nan'::DOUBLE nan,
    'infinity'::TIMESTAMP never FROM trials`;
  expect(
    JSON.parse((await harnessgrid(["sql", query, await writeRun({ attempts: [attempt()] }), "--json"])).stdout),
  ).toEqual([{ a: 1, "a:1": 1, list: [1], big: "9007199254740993", nan: "NaN", never: "infinity" }]);
});

test("prints a table", async () => {
  const dir = await writeRun({ attempts: [attempt({ task: "a\nb" })] });
  const { stdout } = await harnessgrid(["sql", "SELECT task, label, turns, rewards FROM trials", dir]);
  expect(stdout.split("\n")).toEqual([
    "task  label  turns  rewards",
    "────  ─────  ─────  ────────────",
    'a\\nb  NULL       1  {"reward":1}',
  ]);
});

test.each([
  ["SELEC 1", "error: Parser Error: syntax error"],
  ["SELECT costs FROM trials", 'Candidate bindings: "cost"'],
  ["FROM trial", 'Did you mean "trials"'],
  [" -- nothing", "the query is empty"],
  ["FROM range(5000001)", "too many to print"],
  ["SELECT st_point(1, 2)", "spatial"],
  ["FROM sqlite_scan('a', 'b')", "INSTALL"],
])("the bad query %s is exit 2, and installs nothing", async (query, message) => {
  const HOME = scratch();
  const { exitCode, stderr } = await harnessgrid(["sql", query, await writeRun()], { env: { HOME } });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(readdirSync(HOME)).toEqual([]);
});

test("a folder that is not a run is exit 2", async () => {
  const { exitCode, stderr } = await harnessgrid(["sql", "FROM trials", scratch()]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("not a run folder")]);
});

test.each([
  ["sql", "FROM trials", 'sql "QUERY"'],
  ["search", "pip", 'search "TEXT"'],
  ["show", "t", "show TRIAL"],
  ["reproduce", "deepseek-hle", "reproduce CLAIM"],
])("%s says where a run goes, when it is given one first", async (command, operand, usage) => {
  const dir = await writeRun();
  const { exitCode, stderr } = await harnessgrid([command, dir, operand]);
  expect([exitCode, stderr]).toEqual([2, `error: ${dir} is a run, and runs go last: harnessgrid ${usage} ${dir}`]);
});

test("a trial is its last attempt that was not interrupted", async () => {
  const interrupted = { status: "error", label: "interrupted" };
  const attempts = [
    attempt({ attempt: 2 }),
    attempt({ attempt: 1, status: "error", label: "provider" }),
    attempt({ attempt: 3, ...interrupted }),
    attempt({ task: "never ended", ...interrupted }),
  ];
  const dir = await writeRun({ attempts });
  expect(await rows("SELECT attempt, status, attempts FROM trials", dir)).toEqual([
    { attempt: 2, status: "passed", attempts: 3 },
  ]);
  expect(await rows("FROM trials WHERE status = 'error'", dir)).toEqual([]);
});

test("a filter does not bring back the replaced line of a request", async () => {
  const dir = await writeRun({ requests: [request(attempt(), { complete: false }), request(attempt())] });
  expect(await rows("FROM requests WHERE NOT complete", dir)).toEqual([]);
});

test("folders of any name are told apart, and one named twice counts once", async () => {
  const root = scratch();
  const names = ["a/run", "b/run", "*", "[ab]?", 'it\'s "x" \\ $& 汉\n', "task=x.gz"];
  for (const name of names) await writeRun({ dir: join(root, name), attempts: [attempt({ task: name })] });
  symlinkSync(join(root, "*"), join(root, "link"));
  const found = await rows("SELECT run, task FROM trials", ...[...names, "link"].map((name) => join(root, name)));
  expect(found.map((it) => [it.run, it.task]).sort()).toEqual(names.map((name) => [name, name]).sort());
});

test("reads a run that is being written, leaving out only the torn last line", async () => {
  const dir = await writeRun({ attempts: [attempt()] });
  const writer = await RunWriter.open(dir);
  for (const log of ["attempts", "requests"]) appendFileSync(join(dir, `${log}.jsonl`), '{"trial":"x');
  const query = `CREATE TABLE once AS SELECT 1;
    SELECT count(*) n, (SELECT count(*) FROM tool_calls) calls FROM trials FULL JOIN requests USING (trial)`;
  expect(await rows(query, dir)).toEqual([{ n: 1, calls: 0 }]);
  expect(await rows("PIVOT trials ON status USING count(*) GROUP BY run", dir)).toEqual([{ run: "run", passed: 1 }]);
  writer.close();
});

test.each([
  '{"trial": "t", "att',
  "null",
  "[1]",
  "{}",
  JSON.stringify(request(attempt(), { cost: "free" })),
  JSON.stringify(request(attempt())).repeat(2),
])("the damaged line %s is an error with its place, for the queries that read it", async (text) => {
  const dir = await writeRun({ attempts: [attempt()] });
  appendFileSync(join(dir, "requests.jsonl"), `\n${text}\n${JSON.stringify(request(attempt()))}\n`);
  await expect(rows("SELECT sum(cost) FROM requests", dir)).rejects.toThrow("requests.jsonl:3: this line is damaged");
  expect(await rows("SELECT count(*) n FROM trials", dir)).toEqual([{ n: 1 }]);
});

/** A run whose log of requests is large enough to be cached, and whose bill is 0.05. */
function largeRun() {
  const long = [1, 2, 3].map((number) => request(attempt(), { request: number, error: "x".repeat(12_000_000) }));
  const last = request(attempt(), { cost: "0.03", raw_usage: { a: 1 } });
  return writeRun({ dir: join(scratch(), "it's [a]*"), attempts: [attempt()], requests: [...long, last] });
}

const BILL = "SELECT sum(cost) bill FROM requests";

test("a large log is cached by the first query that reads it, and any change to it shows at once", async () => {
  const dir = await largeRun();
  const [log, cache] = [join(dir, "requests.jsonl"), join(dir, ".requests-cache")];
  await rows("SELECT requests FROM trials", dir);
  expect(readdirSync(dir)).not.toContain(".requests-cache");
  expect(await rows(BILL, dir)).toEqual([{ bill: "0.05" }]);
  const cached = readdirSync(cache);
  expect(await rows("FROM requests WHERE request = 1", dir)).toMatchObject([request(attempt(), { cost: "0.03" })]);
  expect(readdirSync(cache)).toEqual(cached);

  writeFileSync(log, readFileSync(log, "utf8").replace('"0.03"', '"0.04"'));
  expect(await rows(BILL, dir)).toEqual([{ bill: "0.06" }]);
  expect(readdirSync(cache)).toHaveLength(1);
  expect(readdirSync(cache)).not.toEqual(cached);

  appendFileSync(log, '{"trial":');
  expect(await rows(BILL, dir)).toEqual([{ bill: "0.06" }]);
  appendFileSync(log, "\n");
  await expect(rows(BILL, dir)).rejects.toThrow("requests.jsonl:5: this line is damaged");
});

test("any text, in a key or a value, can be read back", async () => {
  const unit = fc.constantFrom("\ud83d", "\ude42", "\\", "ud83d", "\0", "\n", "\u2028", '"', "汉");
  const texts = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 300 });
  const dir = await writeRun({ attempts: texts.map((detail) => attempt({ detail, rewards: { [detail]: 1 } })) });
  expect(await rows("SELECT detail, rewards FROM attempts", dir)).toEqual(
    texts.map((text) => text.toWellFormed()).map((detail) => ({ detail, rewards: { [detail]: 1 } })),
  );
});
