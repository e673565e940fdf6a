import { InputError } from "../support/errors.ts";
import { suggest } from "../support/suggest.ts";
import { aider } from "./aider.ts";
import { builtin } from "./builtin/index.ts";
import { claudeCode } from "./claude-code.ts";
import { cline } from "./cline.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { dsh } from "./dsh.ts";
import { geminiCli } from "./gemini-cli.ts";
import { miniSweAgent } from "./mini-swe-agent.ts";
import { nop } from "./nop.ts";
import { openclaw } from "./openclaw.ts";
import { opencode } from "./opencode.ts";
import { openhands } from "./openhands.ts";
import { openjiuwen } from "./openjiuwen.ts";
import { oracle } from "./oracle.ts";
import type { OwnHarness } from "./own/adapter.ts";
import { pi } from "./pi.ts";
import { qwenCode } from "./qwen-code.ts";
import type { Adapter } from "./types.ts";

export const ADAPTERS: Adapter[] = [
  builtin,
  dsh,
  claudeCode,
  codex,
  opencode,
  cline,
  copilot,
  pi,
  miniSweAgent,
  geminiCli,
  qwenCode,
  openclaw,
  aider,
  openhands,
  openjiuwen,
  oracle,
  nop,
];

export interface Harness {
  /** The name in results: `name`, or `name@version` where the grid gave a version. */
  id: string;
  adapter: Adapter;
  version: string;
  /** Set for a harness from a file. */
  own?: OwnHarness;
}

export function isHarnessFile(spec: string): boolean {
  return /^[^@]*[/\\]|^\.|\.(ya?ml|json)$/i.test(spec);
}

/** Reads `name` or `name@version`. */
export function findHarness(spec: string): Harness {
  const [typedName = "", version] = spec.trim().split(/@(.*)/s);
  const adapter = ADAPTERS.find(({ name }) => name === typedName.toLowerCase());
  if (!adapter) {
    const names = ADAPTERS.map(({ name }) => name);
    throw new InputError(
      `Unknown harness "${typedName}". ${suggest(typedName, names)} A file is named like ./mine.yaml.`,
    );
  }
  if (version === undefined) return { id: adapter.name, adapter, version: adapter.version };
  if (!adapter.install) throw new InputError(`"${spec}": ${adapter.name} is part of harnessgrid and takes no version.`);
  if (!/^\d+\.\d+[\w.+-]*$/.test(version)) {
    throw new InputError(`"${spec}" needs an exact version, as in ${adapter.name}@${adapter.version}.`);
  }
  return { id: `${adapter.name}@${version}`, adapter, version };
}
