import { existsSync, realpathSync, statSync } from "node:fs";
import { cp, mkdir, open, readdir, rm, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import type { Platform } from "../../sandbox/types.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { cachePath } from "../../support/package-path.ts";
import { openRoutes } from "../../support/proxy.ts";
import { type CacheEntry, sha256 } from "./cache.ts";
import { runTool } from "./tool.ts";

/** The oldest C library that the runtimes, and the wheels that are installed, run on. */
export const MIN_GLIBC = "2.28";

const CONDA_PLATFORM = {
  linux: { x64: "linux-64", arm64: "linux-aarch64" },
  darwin: { x64: "osx-64", arm64: "osx-arm64" },
};
const ELF_MACHINE = { x64: 62, arm64: 183 };

/** Sandboxes are Linux. Only a build that is to run on the host can be for anything else. */
export interface System extends Platform {
  os: keyof typeof CONDA_PLATFORM;
}

/** An interpreter, and the three places that it can come from. */
export interface Runtime {
  name: string;
  version: string;
  /** Where a sandbox sees it. */
  mount: string;
  /** The interpreter, by its path in a build. */
  program: string;
  /** The builds that will do, for messages. */
  wanted: string;
  condaPackage: string;
  /** The makers' archive. It has one top folder, and `members` are the paths to take from it. */
  release(system: System): { url: string; checksums: string; archive: string; members: string[] };
  /** Refuses a user's build that will not do, and copies what it needs besides the program and shared libraries. */
  adopt(folder: string, dir: string): Promise<void> | void;
}

/** `own` is a variable that may name a folder with the user's own build. */
export function runtimeEntry(runtime: Runtime, system: System, own?: string): CacheEntry {
  const { name, version, program, wanted } = runtime;
  const target = `${system.os}-${system.arch}`;
  const place = (id: string): string => cachePath("runtimes", `${name.toLowerCase()}-${id}-${target}`);
  const advice = own ? `Set ${own} to an unpacked build of ${wanted} for ${target}.` : "";
  const folder = own && process.env[own];
  if (!folder) {
    return {
      title: `${name} ${version} for ${target}`,
      dir: place(version),
      advice: own ? `Check the network, or supply the runtime yourself. ${advice}` : "Check the network.",
      fill: (dir) => (hasMicromamba() ? fromCondaForge : fromMakers)(runtime, system, dir),
    };
  }
  if (!existsSync(join(folder, program))) throw new InputError(`${own}: ${folder} has no ${program}. ${advice}`);
  return {
    title: `${name} from ${folder}`,
    dir: place(identify(join(folder, program))),
    advice,
    fill: (dir) => fromFolder(runtime, system, dir, folder),
  };
}

/** Changes when the program is replaced. */
function identify(program: string): string {
  const { size, mtimeMs } = statSync(program);
  return sha256(`${realpathSync(program)} ${size} ${mtimeMs}`).slice(0, 12);
}

/** Takes the program and its libraries alone: the rest may hold a registry's credentials, which no agent should see. */
async function fromFolder({ program, adopt }: Runtime, { arch }: System, dir: string, folder: string): Promise<void> {
  const file = await open(join(folder, program));
  const { buffer } = await file.read(Buffer.alloc(20)).finally(() => file.close());
  if (buffer.toString("latin1", 0, 4) !== "\x7fELF" || buffer.readUInt16LE(18) !== ELF_MACHINE[arch]) {
    throw new Error(`its ${program} is not a program for linux-${arch}.`);
  }
  await adopt(folder, dir);
  await cp(join(folder, program), join(dir, program), { dereference: true });
  const libraries = existsSync(join(folder, "lib")) ? await readdir(join(folder, "lib")) : [];
  for (const name of libraries.filter((it) => /\.so(\.|$)/.test(it))) {
    await cp(join(folder, "lib", name), join(dir, "lib", name), { verbatimSymlinks: true });
  }
}

function hasMicromamba(): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((dir) => existsSync(join(dir, "micromamba")));
}

async function fromCondaForge(runtime: Runtime, { os, arch }: System, dir: string): Promise<void> {
  const flags = [
    ["--prefix", dir],
    // Conda writes its prefix into libraries, such as OpenSSL's path to its certificates.
    ["--relocate-prefix", runtime.mount],
    ["--platform", CONDA_PLATFORM[os][arch]],
    ["--override-channels", "--channel", "conda-forge"],
    ["--skip-run-link-scripts", "--no-pyc", "--always-copy", "--yes"],
  ];
  await runTool("micromamba", ["create", ...flags.flat(), `${runtime.condaPackage}==${runtime.version}`], {
    CONDA_OVERRIDE_GLIBC: MIN_GLIBC,
    MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY: "false",
  });
  // It names the host's folders and mirrors, which no agent should see.
  await rm(join(dir, "conda-meta"), { recursive: true });
}

async function fromMakers(runtime: Runtime, system: System, dir: string): Promise<void> {
  const { url, checksums, archive, members } = runtime.release(system);
  const published = (await download(`${url}/${checksums}`)).toString().split("\n");
  const bytes = await download(`${url}/${encodeURIComponent(archive)}`);
  if (!published.includes(`${sha256(bytes)}  ${archive}`)) {
    throw new Error(`${archive} does not match its published checksum.`);
  }
  const file = join(dirname(dir), "runtime.tar.gz");
  await writeFile(file, bytes);
  await mkdir(dir);
  const { extract } = await import("tar");
  await extract({ file, cwd: dir, strip: 1, strict: true, preserveOwner: false }, members);
}

/** The makers' site, or the mirror that the variable names. */
export function mirrorOf(variable: string, site: string): string {
  return (process.env[variable] || site).replace(/\/$/, "");
}

async function download(url: string): Promise<Buffer> {
  const { fetch } = await import("undici");
  const routes = await openRoutes();
  try {
    const response = await fetch(url, { dispatcher: routes });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`${url}: ${messageOf((error as Error).cause ?? error)}`);
  } finally {
    await routes.destroy();
  }
}
