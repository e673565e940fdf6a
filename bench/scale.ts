// The runner's own memory and CPU as a run grows long and wide, with `builtin` on `local` against the scripted model.
// Usage: npx tsx bench/scale.ts [trials of the long run, default 10000] [trials at once in the wide run, default 200]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startScriptedModel } from "../gateway/scripted/index.ts";
import { harnessgrid, writeFiles } from "../test/support/cli.ts";

const LONG = Number(process.argv[2] ?? 10_000);
const WIDE = Number(process.argv[3] ?? 200);
const TASKS = 5;
const TICK_MS = 10;

const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
for (let index = 0; index < TASKS; index++) {
  writeFiles(join(dir, "tasks", `task-${index}`), {
    "task.toml": '[environment]\nnetwork_mode = "no-network"\n',
    "instruction.md": `Count to ${index}.`,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
    "tests/test.sh": "#!/bin/bash\necho 1 >/logs/verifier/reward.txt\n",
  });
}

/** Of the runner's process alone. */
function sample(pid) {
  const [utime, stime] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  const rss = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  return { cpuMs: (Number(utime) + Number(stime)) * TICK_MS, mebibytes: Number(rss) / 1024 };
}

/** Samples are taken as requests arrive, so start-up and the closing table are no part of them. */
async function measure({ trials, concurrency, turns, command, delayMs }) {
  const seen = { requests: 0, mebibytes: 0, first: undefined, last: undefined };
  const model = await startScriptedModel(({ messages }) => {
    model.requests.length = 0;
    if (seen.requests++ % 20 === 0) {
      seen.last = { ...sample(running.pid), requests: seen.requests };
      seen.first ??= seen.last;
      seen.mebibytes = Math.max(seen.mebibytes, seen.last.mebibytes);
    }
    const usage = { input: 1000, output: 100 };
    if (messages.length >= 2 * turns - 1) return { text: "Done.", usage, delayMs };
    return { toolCalls: [{ name: "bash", arguments: { command } }], usage, delayMs };
  });
  const models = [{ id: "scripted", base_url: `${model.origin}/v1`, tariff: { currency: "USD", input: 1, output: 1 } }];
  const grid = { models, profiles: "minimal", tasks: "tasks", repeats: trials / TASKS, sandbox: "local", concurrency };
  writeFiles(dir, { "grid.yaml": JSON.stringify(grid) });
  const run = () => harnessgrid(["run", "grid.yaml", "-o", `run-${trials}-${concurrency}`, "--json"], { cwd: dir });
  const running = run();
  const { stdout, stderr, durationMs } = await running;
  if (JSON.parse(stdout || "{}").passed !== trials) throw new Error(stderr.slice(-2000));
  const resumed = await run();
  await model.close();
  return {
    trials,
    "at once": concurrency,
    requests: seen.requests,
    seconds: Math.round(durationMs / 1000),
    "peak MiB": Math.round(seen.mebibytes),
    "CPU ms a request": Number(
      ((seen.last.cpuMs - seen.first.cpuMs) / (seen.last.requests - seen.first.requests)).toFixed(1),
    ),
    "resume, s": Number((resumed.durationMs / 1000).toFixed(2)),
  };
}

try {
  const short = { concurrency: 8, turns: 3, command: "echo", delayMs: 0 };
  // Each turn adds 5 KB, so a conversation ends at 100 KB.
  const wide = { turns: 20, command: "printf '%5000s' x", delayMs: 2000 };
  const rows = [];
  for (const trials of [LONG / 10, LONG]) rows.push(await measure({ ...short, trials }));
  for (const concurrency of [WIDE / 4, WIDE]) rows.push(await measure({ ...wide, trials: concurrency, concurrency }));
  console.table(rows);
} finally {
  rmSync(dir, { recursive: true });
}
