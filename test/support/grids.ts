import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { partsOf, textOf } from "../../gateway/protocols/parts.ts";
import { startScriptedModel } from "../../gateway/scripted/index.ts";
import { harnessgrid, scratch, sql, writeFiles } from "./cli.ts";
import { BASE_IMAGE } from "./sandboxes.ts";

export const REWARD = "/logs/verifier/reward.txt";

/** A bash condition: something still writes this file, however long the machine keeps it waiting. */
export const isRewritten = (file) =>
  `rm -f ${file}; for _ in {1..600}; do [[ -e ${file} ]] && break; sleep 0.05; done; [[ -e ${file} ]]`;

/** The files of a task under `tasks/`. By default it passes when /app/done exists. */
export function task(
  name,
  { check = "[[ -e /app/done ]]", test, solve = "touch /app/done", toml = "", dockerfile = "" } = {},
) {
  const files = {
    "task.toml": `${toml}\n[environment]\nnetwork_mode = "no-network"\n`,
    "instruction.md": `Do ${name}.`,
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\n${dockerfile}\n`,
    "tests/test.sh": `#!/bin/bash\n${test ?? `if ${check}; then echo 1; else echo 0; fi >${REWARD}`}\n`,
    "solution/solve.sh": `#!/bin/bash\n${solve}\n`,
  };
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`tasks/${name}/${path}`, content]));
}

/** A folder with a grid over its `tasks/`: on `local`, and builtin in `minimal`, unless the grid says otherwise. */
export function project(grid, files = task("one")) {
  const dir = scratch(files);
  const runDir = join(dir, "run");
  const setGrid = (settings) => {
    const isBuiltinAlone =
      !settings.ablate && [settings.harnesses ?? []].flat().every((it) => /^(builtin|oracle|nop)$/.test(it));
    const defaults = {
      tasks: ["tasks"],
      sandbox: "local",
      outage_sec: 0,
      ...(isBuiltinAlone && { profiles: ["minimal"] }),
    };
    writeFiles(dir, { "grid.yaml": stringify({ ...defaults, ...settings }) });
  };
  setGrid(grid);
  return {
    dir,
    runDir,
    setGrid,
    run: (flags = [], env = {}) => harnessgrid(["run", "grid.yaml", "-o", "run", ...flags], { cwd: dir, env }),
    plan: (flags = []) => harnessgrid(["plan", "grid.yaml", ...flags], { cwd: dir }),
    sql: (query) => sql(query, runDir),
  };
}

/** A scripted model for one test, and its entry for a grid. `script` gets the conversation and its turn from 0. */
export async function scriptedModel(script, settings = {}) {
  const server = await startScriptedModel((conversation) =>
    script(conversation, conversation.messages.filter(({ role }) => role === "assistant").length),
  );
  onTestFinished(() => server.close());
  const tariff = { currency: "USD", input: 3, cache_read: 0.3, output: 15 };
  return { ...server, spec: { id: "m", base_url: `${server.origin}/v1`, tariff, ...settings } };
}

export const bash = (command) => ({ toolCalls: [{ name: "bash", arguments: { command } }] });

/** A script that takes these turns and then says that it is done. */
export const turns =
  (...steps) =>
  (_, turn) =>
    steps[turn] ?? { text: "Done." };

/** The tool results that the model had seen by its last request. */
export function toolResults(model) {
  const parts = model.requests.at(-1).conversation.messages.flatMap((message) => message.parts);
  return partsOf(parts, "tool-result").map(({ content }) => textOf(content));
}
