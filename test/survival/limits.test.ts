import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { BIN, scratch } from "../support/cli.ts";
import { project, task } from "../support/grids.ts";

/** Under a cap on the heap and on CPU time, which a busy machine does not use up. */
const capped = (args, cwd) =>
  execa("bash", ["-c", 'ulimit -t 20; exec "$@"', "bash", process.execPath, "--max-old-space-size=512", BIN, ...args], {
    cwd,
    reject: false,
  });

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const MODEL = 'tasks: starter\nmodels: [{ id: a, base_url: "http://127.0.0.1:1"';

test("a file past a limit is refused by name, without exhausting memory or time", async () => {
  const grids = [
    [`tasks: ${"[".repeat(400_000)}`, ":1: it is nested more than 100 deep"],
    [`tasks:\n${"- a\n".repeat(300_000)}`, "it is larger than 1 MiB"],
    [
      `a0: &a0 x\n${lines(30, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`)}`,
      "aliases expand more than 10000 times",
    ],
    [
      `a0: &a0 { x: 1 }\n${lines(40, (at) => `a${at + 1}: &a${at + 1} { <<: [*a${at}, *a${at}] }`)}`,
      "aliases expand more",
    ],
    [`${MODEL}, compat: { extra_body: &a { x: *a } } }]`, "*a is inside itself"],
    [lines(50_000, (at) => `k${at}: 1`), 'unknown key "k0"'],
    ["tasks: starter\nharnesses: nop\nrepeats: 100000000000", "The limit is 1000000"],
    [
      `${MODEL} }]\nsweep: { limits.tokens: &a [${lines(999, (at) => ` ${at + 1},`)} ], limits.requests: *a }`,
      "more than 10000 profiles",
    ],
  ];
  const cwd = scratch({
    ...Object.fromEntries(grids.map(([text], index) => [`${index}.yaml`, text])),
    "big.csv": "",
    "deep.json": "[".repeat(500_000),
    "many.csv": `question,answer\n${lines(100_001, (at) => `What follows ${at}?,${at + 1}`)}`,
  });
  truncateSync(join(cwd, "big.csv"), 2 ** 32);
  const cases = [
    ...grids.map(([, message], index) => [["plan", `${index}.yaml`, "-e", "local"], message]),
    [["import", "big.csv", "-o", "run"], "larger than 500 MiB"],
    [["import", "deep.json", "-o", "run"], "deep.json"],
    [["tasks", "import", "qa", "big.csv", "-o", "tasks"], "larger than"],
    [["tasks", "import", "qa", "many.csv", "-o", "tasks"], "many.csv: it has more than 100000 tasks"],
  ];
  for (const [args, message] of cases) {
    expect(await capped(args, cwd), args.join(" ")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
  }
});

test("an artifact past the limit is left out, and the trial is still graded", async () => {
  const solve = "touch /app/done; truncate -s 50G /app/huge /logs/artifacts/huge /logs/agent/huge";
  const grid = project({ harnesses: ["oracle"] }, task("one", { solve, toml: 'artifacts = ["/app/huge"]' }));
  expect((await capped(["run", "grid.yaml", "-o", "run"], grid.dir)).exitCode).toBe(0);
  expect(await grid.sql("SELECT status FROM attempts")).toEqual([{ status: "passed" }]);
  expect(Number.parseInt((await execa("du", ["-sk", "--apparent-size", grid.runDir])).stdout, 10)).toBeLessThan(
    40 * 1024,
  );
});

test("an artifact of too many files is left out with its reason, and the trial is still graded", async () => {
  const solve = "touch /app/done; mkdir /tmp/many; cd /tmp/many; seq 200000 | xargs touch";
  const grid = project({ harnesses: ["oracle"] }, task("one", { solve, toml: 'artifacts = ["/tmp/many"]' }));
  expect((await capped(["run", "grid.yaml", "-o", "run"], grid.dir)).exitCode).toBe(0);
  expect(await grid.sql("SELECT status FROM attempts")).toEqual([{ status: "passed" }]);
  const [trial] = readdirSync(join(grid.runDir, "trials"));
  const artifacts = join(grid.runDir, "trials", trial, "1/artifacts");
  expect(readdirSync(artifacts)).toEqual(["manifest.json"]);
  expect(readFileSync(join(artifacts, "manifest.json"), "utf8")).toContain(
    "/tmp/many holds more than 1 GiB or 200000 files",
  );
});
