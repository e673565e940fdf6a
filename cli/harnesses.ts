import { ADAPTERS } from "../adapters/index.ts";
import { loadHarness } from "../adapters/own/load.ts";
import { settingsOf } from "../adapters/types.ts";
import { openSandboxProvider } from "../sandbox/index.ts";
import type { Platform } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { print, printJson, printNote } from "./print.ts";
import { table } from "./table.ts";

export interface HarnessesFlags {
  arch?: Platform["arch"];
  all?: boolean;
  json?: boolean;
}

export async function listHarnesses(flags: HarnessesFlags): Promise<void> {
  const platform = await platformOf(flags);
  const rows = ADAPTERS.map((adapter) => {
    const { name, version, protocols, profiles, tools = {} } = adapter;
    const installed = adapter.isInstalled?.(version, platform) ?? true;
    return { name, version, protocols, profiles, settings: settingsOf(adapter), tools, installed };
  });
  if (flags.json) return printJson(rows);
  const headings = ["harness", "version", "installed", "profiles", "settings", "protocols"];
  const cells = rows.map(({ name, version, installed, profiles, settings, protocols }) => [
    name,
    version,
    installed ? "yes" : "no",
    ...[profiles, settings, protocols.map((it) => it.replace(/^\w+-/, ""))].map((names) => names.join(", ") || "-"),
  ]);
  print(table(headings, cells));
}

export async function installHarnesses(named: string[], flags: HarnessesFlags): Promise<void> {
  const every = flags.all ? ADAPTERS.filter(({ install }) => install).map(({ name }) => name) : [];
  const specs = [...new Set([...named, ...every])];
  if (specs.length === 0) throw new InputError("Name a harness, or pass --all. `harnesses list` shows the names.");
  const harnesses = specs.map((spec) => loadHarness(spec, "."));
  const platform = await platformOf(flags);
  const rows = [];
  for (const { adapter, version } of harnesses) {
    const mounts = (await adapter.install?.(version, platform, printNote)) ?? [];
    rows.push({ name: adapter.name, version, arch: platform.arch, folders: mounts.map(({ source }) => source) });
    if (flags.json) continue;
    print(mounts[0] ? `${adapter.name} ${version} is in ${mounts[0].source}` : `${adapter.name} needs no install`);
  }
  if (flags.json) printJson(rows);
}

/** An engine may be on another machine. Without one, the sandbox is local. */
async function platformOf({ arch }: HarnessesFlags): Promise<Platform> {
  if (arch) return { arch };
  try {
    return (await openSandboxProvider(["docker"], [])).platform;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { arch: process.arch === "arm64" ? "arm64" : "x64" };
  }
}
