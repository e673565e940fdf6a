import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const BIN = resolve("dist/harnessgrid.js");

// Only these reach the CLI, so that no test can pick up a real provider key.
const INHERITED = ["PATH", "HOME", "DOCKER_HOST", "HARNESSGRID_CACHE", "XDG_CACHE_HOME"];

/** Runs the real CLI. Await it for `{ exitCode, stdout, stderr }`. */
export function harnessgrid(args, { cwd = undefined, env = {} } = {}) {
  const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
  return execa(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...inherited, ...env },
    extendEnv: false,
    reject: false,
  });
}

/** The rows that `sql --json` prints. Nearly every test reads its run back, and a process for each is minutes of CI. */
export async function sql(query, ...runs) {
  const { Database } = await import("../../results/database.ts");
  return Database.over(runs, (database) => database.rows(query));
}

/** A folder, holding `files`, that lasts until the end of the test. A concurrent test passes its own hook. */
export function scratch(files = {}, onFinished = onTestFinished) {
  const dir = mkdtempSync(join(tmpdir(), "harnessgrid-test-"));
  onFinished(() => rmSync(dir, { recursive: true, force: true }));
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** The content of every file under a folder. */
export function filesUnder(dir) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
}
