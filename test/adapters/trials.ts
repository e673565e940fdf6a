import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { findHarness } from "../../adapters/index.ts";
import { startScriptedModel } from "../../gateway/scripted/index.ts";
import { harnessgrid, pathsUnder, scratch, sql, storedText } from "../support/cli.ts";
import { available } from "../support/needs.ts";
import { BASE_IMAGE } from "../support/sandboxes.ts";

const CI_HARNESSES = "dsh,claude-code,codex,pi,mini-swe-agent";
const named = process.env.HARNESSGRID_TEST_HARNESSES;

/** Whether to test the real harness. Tests never install one, and one that was asked for by name must be there. */
export function isInstalled(name) {
  if (named !== "all" && !(named ?? CI_HARNESSES).split(/[\s,]+/).includes(name)) return false;
  const { adapter, version } = findHarness(name);
  const present = adapter.isInstalled?.(version, { arch: process.arch }) ?? true;
  const install = `\`harnessgrid harnesses install ${name}\``;
  if (named && !present) throw new Error(`HARNESSGRID_TEST_HARNESSES needs ${install}`);
  return available(install, present);
}

export const DONE = { text: "Done." };

/** A script that gives these replies in order. */
export const inTurn =
  (...replies) =>
  ({ messages }) =>
    replies[messages.filter(({ role }) => role === "assistant").length];

/** Runs one task with no network through the CLI. `check` is the bash condition that passes it. */
export async function runTask({
  harnesses,
  sandbox,
  script,
  instruction = "Do the job.",
  check = "true",
  dockerfile = "",
  agent = "",
  files = {},
  base = "minimal",
  profile = "",
  protocol = "openai-chat",
  model: modelSettings = {},
  onFinished = onTestFinished,
}) {
  const upstream = await startScriptedModel(script);
  onFinished(() => upstream.close());
  const model = { id: "scripted", protocol, base_url: `${upstream.origin}/v1`, ...modelSettings };
  const profiles = [profile ? "./own.yaml" : base];
  const dir = scratch(
    {
      "grid.yaml": JSON.stringify({
        models: [model],
        harnesses,
        profiles,
        tasks: ["./task"],
        sandbox,
        retries: 0,
        outage_sec: 0,
      }),
      "own.yaml": `extends: ${base}\n${profile}\n`,
      "task/task.toml": `[agent]\n${agent}\n[environment]\nallow_internet = false\n`,
      "task/instruction.md": instruction,
      "task/environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\n${dockerfile}\n`,
      "task/tests/test.sh": `#!/bin/bash\nif ${check}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`,
      ...files,
    },
    onFinished,
  );
  const run = join(dir, "run");
  const { exitCode, stderr } = await harnessgrid(["run", "grid.yaml", "-o", run], { cwd: dir });
  expect([0, 3], stderr).toContain(exitCode);
  const trials = await sql("select * from trials order by harness", run);
  return { exitCode, run, trials, trial: trials[0], requests: upstream.requests };
}

/** The upstream's own totals, in the columns of a trial. */
export function tokensOf(requests) {
  const sum = (kind) => requests.reduce((total, { usage }) => total + (usage?.[kind] ?? 0), 0);
  expect(sum("input") * sum("output")).toBeGreaterThan(0);
  return { input_tokens: sum("input"), cache_read_tokens: sum("cache_read"), output_tokens: sum("output") };
}

/** The text of the one file of the run that has this name. */
export function keptFile(run, name) {
  const paths = pathsUnder(run).filter((path) => path.endsWith(`/${name}`));
  expect(paths).toHaveLength(1);
  return storedText(paths[0]);
}
