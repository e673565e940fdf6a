// What all sides share: the engine, the image, the tasks, and a clean environment.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import Docker from "dockerode";
import { execa, type ResultPromise } from "execa";
import { cachePath } from "../../support/package-path.ts";
import { writeFiles } from "../../test/support/cli.ts";
import { KEY } from "../streams.ts";
import { INSTALLED } from "./install.ts";

export const IMAGE = "bench-task:1";
/** The engine's bridge, where a container reaches this process. */
export const BRIDGE = process.env.HARNESSGRID_TEST_ADDRESS;
export const docker = new Docker();

const TIMEOUT_MS = 30 * 60_000;
const ENGINE_PROGRAMS = join(INSTALLED.engine.dir, "bin");
const root = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
const removeRoot = (): void => rmSync(root, { recursive: true, force: true });
process.on("exit", removeRoot);
writeFiles(root, { ".docker/config.json": JSON.stringify({ cliPluginsExtraDirs: [ENGINE_PROGRAMS] }) });

/** Leaves every side's record in place, and says where. */
export function keepRecords(): string {
  process.off("exit", removeRoot);
  return root;
}

/** A new folder that holds `files`. An object is written as JSON, which is also YAML. */
export function folder(files: Record<string, string | object> = {}): string {
  const dir = mkdtempSync(join(root, "work-"));
  const asText = (content: string | object): string =>
    typeof content === "string" ? content : JSON.stringify(content);
  writeFiles(dir, Object.fromEntries(Object.entries(files).map(([path, content]) => [path, asText(content)])));
  return dir;
}

/** Starts a program with none of this process's variables. */
export function run(program: string, args: string[], { cwd = root, env = {}, ...options } = {}): ResultPromise {
  const clean = {
    PATH: [ENGINE_PROGRAMS, "/usr/bin", "/bin", "/usr/sbin"].join(delimiter),
    HOME: root,
    LANG: "C.UTF-8",
    DOCKER_HOST: process.env.DOCKER_HOST,
    HARNESSGRID_CACHE: cachePath(),
    OPENAI_API_KEY: KEY,
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
  };
  const settings = { cwd, env: { ...clean, ...env }, extendEnv: false, timeout: TIMEOUT_MS };
  return execa(program, args, { ...settings, stdin: "ignore", ...options });
}

export async function importImage(): Promise<void> {
  await run("docker", ["import", "--change", "WORKDIR /app", join(INSTALLED.image.dir, "root.tar"), IMAGE]);
}

export interface Task {
  dir: string;
  image: string;
  instruction: string;
  /** A shell command that succeeds if the work was done. */
  check: string;
}

/** It passes only when each of `turns` commands ran once, in order. */
export function taskOf(turns: number, image = IMAGE): Task {
  const instruction = "Read through the library, and note each step in /app/steps.";
  const check = `seq ${turns} | cmp - /app/steps`;
  const dir = folder({
    "task.toml": `[agent]\ntimeout_sec = 1800\n[environment]\ndocker_image = "${image}"\ncpus = 1\nmemory_mb = 2048\n`,
    "instruction.md": instruction,
    "environment/Dockerfile": `FROM ${image}\n`,
    "solution/solve.sh": `#!/bin/bash\nseq ${turns} >/app/steps\n`,
    "tests/test.sh": `#!/bin/bash\nif ${check}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n`,
  });
  return { dir, image, instruction, check };
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
