import * as z from "zod";
import { closedObject, keyword } from "../../support/schema.ts";
import { readFolder } from "../folder.ts";
import { readHooksFile } from "./hooks-file.ts";
import { ruleSchema } from "./rule.ts";

const count = z.int().positive();
const seconds = z.number().positive().max(86_400);
const text = z.string().trim().min(1);
const rules = z.array(ruleSchema);

/** The plugins that docs/plugins.md describes. Defaults are DeepSeek Harness's, where it has one. */
export const EXTENSION_PLUGINS = {
  subagent: {
    description: "`subagent` and `subagent_fork`, which hand a job to another agent",
    config: closedObject({ max_depth: count.max(10).default(3), harness: text.optional() }),
  },
  "code-mode": {
    description: "`run_code`, a TypeScript program that calls the other tools, in their place",
    config: closedObject({
      timeout_sec: seconds.default(600),
      compute_sec: seconds.default(60),
      memory_mb: z.int().min(32).default(512),
      max_parallel: count.max(100).default(10),
    }),
  },
  mcp: {
    description: "The tools of the profile's and the task's MCP servers",
    config: closedObject({ start_timeout_sec: seconds.default(60), timeout_sec: seconds.default(300) }),
  },
  hooks: {
    description: "Runs the commands of a Claude Code or Codex hooks.json",
    config: closedObject({
      file: text,
      root: text.optional(),
      written_for: keyword(["claude-code", "codex"]).optional(),
    }),
    readers: { file: readHooksFile, root: readFolder },
  },
  permissions: {
    description: "Denies calls by tool, command or path",
    config: closedObject({ deny: rules.default([]), allow: rules.optional() }),
  },
  ralph: {
    description: "Gives the task to a fresh agent, round after round, until one reports it done",
    config: closedObject({ max_rounds: count.default(64), until: text.optional() }),
  },
};
