import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { harnessgrid, writeFiles } from "../../support/cli.ts";
import { bash, project, scriptedModel } from "../../support/grids.ts";

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A project whose tasks/ is to be imported from `files`. */
export function importing(files, grid = {}) {
  const it = project({ harnesses: ["oracle", "nop"], retries: 0, ...grid }, files);
  return {
    ...it,
    import: (format, source, ...flags) =>
      harnessgrid(["tasks", "import", format, source, "-o", "tasks", ...flags], { cwd: it.dir }),
    read: (path) => readFileSync(join(it.dir, "tasks", path), "utf8"),
    list: (path = ".") => readdirSync(join(it.dir, "tasks", path), { recursive: path !== "." }).sort(),
    write: (more) => writeFiles(it.dir, more),
    /** By harness and task: the status, or the label of an error. */
    async outcomes() {
      const rows = await it.sql("SELECT harness, task, if(status = 'error', label, status) AS outcome FROM trials");
      const byHarness = {};
      for (const { harness, task, outcome } of rows) byHarness[harness] = { ...byHarness[harness], [task]: outcome };
      return byHarness;
    },
  };
}

/** A model that runs the command whose key stands in its instruction as `[key]`, and is then done. */
export function agent(commands) {
  return scriptedModel(({ messages }, turn) => {
    const told = JSON.stringify(messages);
    const [, command] = Object.entries(commands).find(([key]) => told.includes(`[${key}]`)) ?? [];
    return turn === 0 && command ? bash(command) : { text: "Done." };
  });
}

export const writes = (path, text) => `cat >${path} <<'END'\n${text}\nEND`;
export const each = (names, outcome) => Object.fromEntries(names.map((name) => [name, outcome]));
