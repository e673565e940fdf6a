import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { compressedPath, namesIn, readStored } from "../../results/stored/open.ts";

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

/** Every file under a folder, by the path that it had before any compression. */
export function pathsUnder(dir) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.flatMap((entry) => namesIn(entry.name).map((name) => join(entry.parentPath, name)));
}

export const storedText = (path) => readStored(path).toString();

/** Turns a run's files back into what they were while it ran, so that a test can edit them. */
export function expandRun(dir) {
  const files = pathsUnder(dir).map((path) => [path, readStored(path)]);
  for (const [path, content] of files.filter(([path]) => !existsSync(path))) {
    writeFileSync(path, content);
    rmSync(compressedPath(path), { force: true });
  }
}

/** The content of every file under a folder. */
export function filesUnder(dir) {
  return pathsUnder(dir).map(storedText);
}
