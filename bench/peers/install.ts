// Everything that the benchmark downloads. It runs before the network namespace, and a second time it does nothing.
import { mkdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codex } from "../../adapters/codex.ts";
import { type CacheEntry, ensure, sha256 } from "../../adapters/install/cache.ts";
import { PYTHON_PROGRAM, pythonRuntime } from "../../adapters/install/python.ts";
import { runTool } from "../../adapters/install/tool.ts";
import { cachePath } from "../../support/package-path.ts";
import { BIN } from "../../test/support/cli.ts";

export const VERSIONS = {
  Harbor: "0.26.0",
  Inspect: "0.3.299",
  LiteLLM: "1.108.36",
  "mini-swe-agent": "2.4.6",
  Codex: codex.version,
};

/** An optimised build, which a Python found on the host may not be. */
export const PYTHON = pythonRuntime({ arch: process.arch as "x64" | "arm64" });

/** Its folder is named after `recipe`, so a changed pin is installed anew. */
function entry(name: string, recipe: string[], fill: (dir: string, recipe: string[]) => Promise<unknown>): CacheEntry {
  return {
    title: name,
    dir: cachePath("bench", `${name}-${sha256(recipe.join(" ")).slice(0, 8)}`),
    advice: "bench/peers/README.md lists what the benchmark needs.",
    fill: async (dir) => void (await fill(dir, recipe)),
  };
}

async function environment(dir: string, requirements: string[]): Promise<void> {
  await runTool("uv", ["venv", "--relocatable", "--python", join(PYTHON.dir, PYTHON_PROGRAM), dir]);
  await runTool("uv", ["pip", "install", "--compile-bytecode", "--python", join(dir, "bin/python"), ...requirements]);
}

/** Inspect refuses an engine older than 24.0.6, and Debian 12 has 20.10. These three programs of Debian 13 run there. */
async function engine(dir: string, packages: string[]): Promise<void> {
  await mkdir(join(dir, "bin"), { recursive: true });
  await runTool("mmdebstrap", ["--variant=extract", `--include=${packages}`, "trixie", join(dir, "root")]);
  for (const program of ["sbin/dockerd", "bin/docker", "libexec/docker/cli-plugins/docker-compose"]) {
    await symlink(`../root/usr/${program}`, join(dir, "bin", program.split("/").at(-1) ?? ""));
  }
}

/** With this machine's Node and npm, which Harbor needs to install a harness. */
async function rootFilesystem(dir: string, packages: string[]): Promise<void> {
  await mkdir(dir);
  const hooks = [
    'mkdir -p "$1/app" "$1/usr/local/lib/node_modules"',
    `copy-in ${process.execPath} /usr/local/bin`,
    `copy-in ${join(dirname(process.execPath), "../lib/node_modules/npm")} /usr/local/lib/node_modules`,
    'ln -s ../lib/node_modules/npm/bin/npm-cli.js "$1/usr/local/bin/npm"',
  ].map((hook) => `--customize-hook=${hook}`);
  await runTool("mmdebstrap", ["--variant=apt", `--include=${packages}`, ...hooks, "bookworm", join(dir, "root.tar")]);
}

async function tarballs(dir: string, packages: string[]): Promise<void> {
  await mkdir(dir);
  await runTool("npm", ["pack", "--ignore-scripts", "--pack-destination", dir, ...packages]);
}

const CODEX = `@openai/codex@${VERSIONS.Codex}`;

export const INSTALLED = {
  harbor: entry("harbor", [`harbor==${VERSIONS.Harbor}`], environment),
  inspect: entry("inspect", [`inspect-ai==${VERSIONS.Inspect}`, "openai==3.77.0"], environment),
  litellm: entry("litellm", [`litellm[proxy]==${VERSIONS.LiteLLM}`], environment),
  // The extras are those that Harbor installs it with.
  mini: entry(
    "mini-swe-agent",
    [`mini-swe-agent==${VERSIONS["mini-swe-agent"]}`, `litellm[mcp]==${VERSIONS.LiteLLM}`, "orjson", "fastapi"],
    environment,
  ),
  engine: entry("engine", ["docker.io", "docker-cli", "docker-compose"], engine),
  image: entry("image", ["ca-certificates", "curl", "procps", "python3", "ripgrep", "tmux"], rootFilesystem),
  codex: entry("codex", [CODEX, `${CODEX}-linux-${process.arch}`], tarballs),
};

export async function install(): Promise<void> {
  for (const wanted of [PYTHON, ...Object.values(INSTALLED)]) await ensure(wanted, console.error);
  await runTool(process.execPath, [BIN, "harnesses", "install", "codex"]);
}
