import { join } from "node:path";
import { readAttempts } from "../../../results/run-folder.ts";
import { BIN } from "../../../test/support/cli.ts";
import { BASH_TOOL, type Dialect } from "../upstream.ts";
import { folder, run } from "../workspace.ts";
import type { Side } from "./side.ts";

const TARIFF = { currency: "USD", input: 3, cache_read: 0.3, output: 15 };

interface Options {
  dialect?: Dialect;
  profile?: string;
  protocol?: string;
  node?: string;
}

export function ours(harness: string, options: Options = {}): Side {
  const { dialect, profile = "standard", protocol = "openai-chat", node = process.execPath } = options;
  return {
    name: `harnessgrid with ${harness}`,
    dialect,
    start({ task, trials, concurrency, upstream }) {
      const model = { id: "scripted", protocol, base_url: upstream.url, api_key_env: "OPENAI_API_KEY", tariff: TARIFF };
      const cell = { harnesses: [harness], ...(dialect && { models: [model], profiles: [profile] }) };
      const grid = { ...cell, tasks: [task.dir], sandbox: "docker", repeats: trials, concurrency, retries: 0 };
      const cwd = folder({ "grid.yaml": grid });
      return { process: run(node, [BIN, "run", "grid.yaml", "-o", "run"], { cwd }), output: join(cwd, "run") };
    },
    results: async (output) =>
      [...readAttempts(output)].map(({ reward, started_at, detail }) => ({
        reward,
        startedAt: Date.parse(started_at ?? ""),
        fault: detail,
      })),
  };
}

/** A shell and an editor, as near as a shipped profile comes to the peers' one shell. */
export function builtin(node?: string): Side {
  return ours("builtin", { dialect: BASH_TOOL, profile: "minimal", node });
}
