// What one shell call costs a harness: a turn that runs `echo`, less one that calls a tool that does not exist.
// Usage: npx tsx bench/shell-call.ts. It uses Docker if DOCKER_HOST is set, and measures dsh if that is installed.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dsh } from "../adapters/dsh.ts";
import { startScriptedModel } from "../gateway/scripted/index.ts";
import { harnessgrid, writeFiles } from "../test/support/cli.ts";

const TURNS = 200;
const sandbox = process.env.DOCKER_HOST ? "docker" : "local";
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
writeFiles(join(dir, "task"), {
  "task.toml": '[environment]\nnetwork_mode = "no-network"\n',
  "instruction.md": "Count.",
  "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
  "tests/test.sh": "#!/bin/bash\necho 1 >/logs/verifier/reward.txt\n",
});

async function measure(harness, profile) {
  const askedAt = [];
  // The two kinds of turn alternate, so that load and the growing history hit both alike.
  const model = await startScriptedModel(({ tools }) => {
    const turn = tools.length > 0 ? askedAt.push(performance.now()) : Infinity;
    if (turn > TURNS) return { text: "Done." };
    return { toolCalls: [{ name: turn % 2 ? "bash" : "absent", arguments: { command: `echo ${turn}` } }] };
  });
  const models = [{ id: "scripted", base_url: `${model.origin}/v1` }];
  writeFiles(dir, {
    "grid.yaml": JSON.stringify({ models, harnesses: harness, profiles: profile, tasks: "task", sandbox }),
  });
  const { exitCode, stderr } = await harnessgrid(["run", "grid.yaml", "-o", `${harness}-${profile}`], { cwd: dir });
  await model.close();
  if (exitCode !== 0 || !model.requests.at(-1).text.includes(`"${TURNS - 1}"`)) throw new Error(stderr);
  const turns = askedAt.slice(1).map((at, index) => at - askedAt[index]);
  const [withShell, without] = [0, 1].map((kind) => median(turns.filter((_, index) => index % 2 === kind)));
  return { "shell call, ms": Number((withShell - without).toFixed(1)), "whole turn, ms": Number(withShell.toFixed(1)) };
}

try {
  const hasDsh = dsh.isInstalled(dsh.version, process);
  const rows = {};
  for (const cell of ["builtin minimal", "builtin standard", ...(hasDsh ? ["dsh minimal"] : [])]) {
    rows[`${cell} on ${sandbox}`] = await measure(...cell.split(" "));
  }
  console.table(rows);
} finally {
  rmSync(dir, { recursive: true });
}
