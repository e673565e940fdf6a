// Times every command but `run`, whole, at a usual size and at ten times that, and prints one Markdown table.
// Usage: npx tsx bench/commands.ts [part of a command's name]. It needs a build, Linux, and 3 GB in the temporary folder.
// A time is the median of the rounds that fit in a second, nine at most. Every round's output is checked.
// Memory is the command's own peak, without its sandboxes. Commands get a bare environment, and `plan` finds Docker if it can.
import { equal, match } from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import {
  copyAsRun,
  writeHarborJob,
  writeLongTrajectory,
  writePricedRun,
  writeTable,
  writeTasks,
} from "./command-inputs.ts";

const BIN = resolve("dist/harnessgrid.js");
const SCALES = [1, 10];
const MAX_ROUNDS = 9;
const ROUNDS_MS = 1000;
const root = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
const PEAK = join(root, "peak.cjs");
writeFileSync(PEAK, 'process.on("exit", () => require("fs").writeSync(3, String(process.resourceUsage().maxRSS)));');

function harnessgrid(args, cwd) {
  const start = performance.now();
  const { status, stdout, stderr, output } = spawnSync(process.execPath, ["-r", PEAK, BIN, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, DOCKER_HOST: process.env.DOCKER_HOST },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 2 ** 29,
  });
  const ms = performance.now() - start;
  equal(status, 0, `${args.join(" ")}: ${stderr}`);
  return { ms, megabytes: Number(output[3]) / 1024, stdout };
}

/** What commands read, by its path. Each is made when a command first names it. `n` is the scale. */
const INPUTS = {
  suite: (path, n) => writeTasks(path, 89 * n),
  "few-tasks": (path, n) => writeTasks(path, 2 * n),
  grid: (path, n) => writePricedRun(path, { models: 1, tasks: 89 * n, repeats: 5, requestsPerTrial: 30 }),
  sweep: (path, n) => writePricedRun(path, { models: n, tasks: 89, repeats: 5, requestsPerTrial: 1 }),
  job: (path, n) => writeHarborJob(path, 445 * n),
  "trials.csv": (path, n) => writeTable(path, 10_000 * n),
  "long.json": (path, n) => writeLongTrajectory(path, 200 * n),
  "from-job": async (path, n) => harnessgrid(["import", await input("job", n), "-o", path], root),
  "as-run": async (path, n) => copyAsRun(await input("from-job", n), path),
  "from-long": async (path, n) => harnessgrid(["import", await input("long.json", n), "-o", path], root),
  "../demo": (path) => harnessgrid(["demo", "-o", path], root),
};
const made = new Set();

async function input(name, n) {
  const path = join(root, `${n}`, name);
  if (!made.has(path)) await INPUTS[name](path, n);
  made.add(path);
  return path;
}

const SUITE = "89 tasks";
const GRID = "2,670 trials, 80,100 requests";
const JOB = "445 trials of 100 kB";
const CALLS = "SELECT count(DISTINCT trial) AS trials FROM tool_calls WHERE length(result) > 0";
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const counted = (count) => count.toLocaleString("en-US");
const trialsOfDemo = async (n) => readdirSync(join(await input("../demo", n), "trials")).slice(0, 8 * n);

/** `out` is removed before each round, and so is `fresh`. The order matters: a first reading leaves the cache. */
const CASES = [
  { name: "`--help`", size: "", scales: [1], args: "--help", shows: () => /^Usage: harnessgrid/ },
  { name: "`plan`", size: SUITE, args: "plan -p suite -m deepseek/deepseek-flash", shows: (n) => `= ${89 * n} trials` },
  { name: "`tasks list`", size: SUITE, args: "tasks list suite", shows: (n) => `task-${89 * n} ` },
  {
    name: "`tasks check`",
    size: "2 tasks, 14 trials",
    args: "tasks check few-tasks -e local",
    shows: (n) => `${2 * n} of ${2 * n} tasks passed`,
  },
  {
    name: "`replay`",
    size: "8 trials",
    args: async (n) => ["replay", "../demo", ...(await trialsOfDemo(n))],
    shows: (n) => `no provider: ${8 * n} matched`,
  },
  {
    name: "`sql` on trials",
    size: GRID,
    args: ["sql", "SELECT harness, status, count(*) AS n FROM trials GROUP BY ALL", "grid", "--json"],
    check: (rows, n) => equal(sum(rows, "n"), 2670 * n),
  },
  ...[", the first time", ", again"].map((when, index) => ({
    name: `\`sql\` on requests${when}`,
    size: GRID,
    fresh: index === 0 && "grid/.requests-cache",
    args: ["sql", "SELECT tariff_window, sum(cost), count(*) AS n FROM requests GROUP BY ALL", "grid", "--json"],
    check: (rows, n) => equal(sum(rows, "n"), 80_100 * n),
  })),
  { name: "`cost`", size: GRID, args: "cost grid", shows: (n) => `${counted(80_100 * n)} requests` },
  {
    name: "`cost --tariff`",
    size: GRID,
    args: "cost grid --tariff anthropic/claude-sonnet-4-5 --json",
    check: ({ repriced: [{ bill }] }, n) => equal(bill.requests - bill.unpriced_requests, 80_100 * n),
  },
  { name: "`failures`", size: GRID, args: "failures grid", shows: (n) => `Of ${counted(2670 * n)} trials` },
  {
    name: "`compare`",
    size: GRID,
    args: "compare grid --json",
    check: ({ family }) => equal(family, 15),
  },
  {
    name: "`compare --by cell`",
    size: "6 cells, each with each",
    args: "compare sweep --by cell --json",
    check: ({ family }, n) => equal(family, (6 * n * (6 * n - 1)) / 2),
  },
  {
    name: "`gate`",
    size: GRID,
    args: "gate grid grid --baseline-cell dsh --candidate-cell codex",
    shows: (n) => new RegExp(`^The gate passes.* on ${89 * n} tasks`),
  },
  {
    name: "`report`",
    size: GRID,
    args: "report grid -o out.html --json",
    check: ({ passed, failed, errors }, n) => equal(passed + failed + errors, 2670 * n),
  },
  ...["csv", "parquet", "duckdb"].map((format) => ({
    name: `\`export --format ${format}\``,
    size: GRID,
    args: `export grid --format ${format} -o out`,
    shows: (n) => `Wrote ${counted(2670 * n)} trials`,
  })),
  {
    name: "`import` of a CSV",
    size: "10,000 trials",
    args: "import trials.csv -o out",
    shows: (n) => `Added ${counted(10_000 * n)} trials`,
  },
  {
    name: "`import` of a Harbor job",
    size: JOB,
    args: "import job -o from-job",
    fresh: "from-job",
    shows: (n) => `Added ${counted(445 * n)} trials`,
  },
  {
    name: "`search`",
    size: JOB,
    args: "search part39 as-run --json",
    check: (hits, n) => equal(hits.length, 445 * n),
  },
  {
    name: "`export --format atif`",
    size: JOB,
    args: "export as-run --format atif -o out",
    shows: (n) => `Wrote ${counted(445 * n)} trials`,
  },
  {
    name: "`sql` on tool calls, the first time",
    size: JOB,
    args: ["sql", CALLS, "as-run", "--json"],
    fresh: "as-run/.tool_calls-cache",
    check: ([{ trials }], n) => equal(trials, 445 * n),
  },
  {
    name: "`sql` on tool calls, again",
    size: JOB,
    args: ["sql", CALLS, "as-run", "--json"],
    check: ([{ trials }], n) => equal(trials, 445 * n),
  },
  { name: "`show`", size: "200 turns", args: "show long from-long", shows: (n) => `make part${200 * n - 1}` },
];

async function measure({ args, fresh, shows, check }, n) {
  const cwd = join(root, `${n}`);
  mkdirSync(cwd, { recursive: true });
  const words = typeof args === "string" ? args.split(" ") : Array.isArray(args) ? args : await args(n);
  if (fresh) made.add(join(cwd, fresh));
  for (const word of words) if (Object.hasOwn(INPUTS, word)) await input(word, n);
  const rounds = [];
  while (rounds.length < MAX_ROUNDS && sum(rounds, "ms") < ROUNDS_MS) {
    for (const path of fresh ? ["out", fresh] : ["out"]) rmSync(join(cwd, path), { recursive: true, force: true });
    const round = harnessgrid(words, cwd);
    if (check) check(JSON.parse(round.stdout), n);
    else match(round.stdout, new RegExp(shows(n)));
    rounds.push(round);
  }
  return rounds.sort((a, b) => a.ms - b.ms)[rounds.length >> 1];
}

const seconds = (round) => (round ? `${(round.ms / 1000).toFixed(2)} s` : "");
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
/** Every number in it, ten times over. A file's size stays. */
const tenfold = (size) => size.replace(/\d[\d,]*(?![\d,]| kB)/g, (it) => counted(10 * Number(it.replaceAll(",", ""))));

try {
  row("Command", "Usual size", "Time", "Ten times that", "Time", "Ratio", "Peak memory");
  row("---", "---", "--:", "---", "--:", "--:", "--:");
  for (const it of CASES.filter(({ name }) => name.includes(process.argv[2] ?? ""))) {
    const rounds = [];
    for (const n of it.scales ?? SCALES) rounds.push(await measure(it, n));
    const [usual, large] = rounds;
    const ratio = large ? (large.ms / usual.ms).toFixed(1) : "";
    const memory = `${rounds.map(({ megabytes }) => Math.round(megabytes)).join(", ")} MB`;
    row(it.name, it.size, seconds(usual), tenfold(it.size), seconds(large), ratio, memory);
  }
} finally {
  rmSync(root, { recursive: true });
}
