// Made-up inputs for commands.ts.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compressConversation, compressFile } from "../results/stored/compress.ts";
import { writeSyntheticRun } from "./synthetic-run.mjs";

export function writeTasks(dir, count) {
  for (let index = 1; index <= count; index++) {
    cpSync("tasks/starter/invoice-totals", join(dir, `task-${index}`), { recursive: true });
  }
}

/** With a tariff that has a peak, so that every request is repriced too. */
export async function writePricedRun(dir, size) {
  writeSyntheticRun(dir, size);
  const manifest = JSON.parse(readFileSync(join(dir, "run.json"), "utf8"));
  const peak = { multiplier: 2, zone: "+08:00", hours: ["09:00-12:00", "14:00-18:00"] };
  for (const model of Object.values(manifest.models)) model.tariff = { currency: "USD", input: 1, output: 4, peak };
  writeFileSync(join(dir, "run.json"), JSON.stringify(manifest));
  await compressFile(join(dir, "requests.jsonl"), 0, new AbortController().signal);
}

/** An imported run, compressed as the runner leaves one. A copy of each transcript stands in for its trajectory. */
export async function copyAsRun(from, to) {
  cpSync(from, to, { recursive: true });
  for (const trial of readdirSync(join(to, "trials"))) {
    const dir = join(to, "trials", trial, "1");
    cpSync(join(dir, "transcript.jsonl"), join(dir, "trajectory.jsonl"));
    await compressConversation(dir, true, new AbortController().signal);
  }
}

/** 40 turns make about 100 kB. */
function trajectory(turns) {
  const steps = Array.from({ length: turns }, (_, turn) => ({
    source: "agent",
    message: `Turn ${turn}.`,
    tool_calls: [{ tool_call_id: "c", function_name: "bash", arguments: { command: `make part${turn}` } }],
    observation: { results: [{ source_call_id: "c", content: `compiling part ${turn}\n`.repeat(120) }] },
  }));
  return JSON.stringify({ schema_version: "ATIF-v1.7", agent: { name: "agent", version: "1" }, steps });
}

export function writeLongTrajectory(file, turns) {
  writeFileSync(file, trajectory(turns));
}

export function writeHarborJob(dir, trials) {
  const usual = trajectory(40);
  for (let index = 0; index < trials; index++) {
    const trial = join(dir, `trial${index}`);
    const result = {
      id: `${index}`,
      trial_name: `trial${index}`,
      task_name: `task${index % 89}`,
      agent_info: { name: "agent", model_info: { name: "model" } },
      verifier_result: { rewards: { reward: index % 2 } },
    };
    mkdirSync(join(trial, "agent"), { recursive: true });
    writeFileSync(join(trial, "result.json"), JSON.stringify(result));
    writeFileSync(join(trial, "agent", "trajectory.json"), usual);
  }
}

export function writeTable(file, trials) {
  const rows = Array.from(
    { length: trials },
    (_, row) => `m${row % 11},h${row % 6},t${row % 89},${(row >> 3) % 2},0.12,USD`,
  );
  writeFileSync(file, ["model,harness,task,reward,cost,currency", ...rows].join("\n"));
}
