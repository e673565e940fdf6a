import * as z from "zod";
import { closedObject } from "../../support/schema.ts";

const NOTHING = closedObject({});
const count = z.int().positive();
const seconds = z.number().positive().max(86_400);
const share = z.number().gt(0).lt(1);

/** The plugins of `minimal` and `standard`. Defaults are DeepSeek Harness's. */
export const STANDARD_PLUGINS = {
  "persistent-bash": {
    description: "`bash`, in one shell that lasts the whole trial",
    config: closedObject({ timeout_sec: seconds.default(300) }),
  },
  "str-replace-editor": { description: "`str_replace_editor`", config: NOTHING },
  guidance: { description: "How to work, and the work directory, in the system prompt", config: NOTHING },
  files: {
    description: "`read`, `write` and `edit`",
    config: closedObject({ read_before_change: z.boolean().default(true) }),
  },
  search: { description: "`glob` and `grep`", config: NOTHING },
  shell: {
    description: "`bash`, in a new shell for each call, and background jobs",
    config: closedObject({ timeout_sec: seconds.default(60), max_timeout_sec: seconds.default(600) }),
  },
  web: {
    description: "`web_fetch` and `web_search`, where the task has a network",
    config: closedObject({
      search_url: z
        .string()
        .regex(/^https?:\/\/.*\{query\}/, "must be a URL that holds {query}")
        .default("https://html.duckduckgo.com/html/?q={query}"),
    }),
  },
  "instruction-files": {
    description: "AGENTS.md and CLAUDE.md, after the task",
    config: closedObject({ max_bytes: count.default(65_536) }),
  },
  skills: { description: "`skill`, which loads a SKILL.md", config: NOTHING },
  plan: { description: "`plan`, for writing down an approach before any change", config: NOTHING },
  todo: { description: "`todo_write`", config: NOTHING },
  spill: {
    description: "Puts a long result in a file, and shows its head and tail",
    config: closedObject({ max_bytes: z.int().min(1_000).default(50_000) }),
  },
  "repeat-reminder": {
    description: "Says so when the same call is made again and again",
    config: closedObject({ at: z.array(z.int().min(2)).default([3, 5, 8]) }),
  },
  compaction: {
    description: "Shortens the history when the context window is nearly full",
    config: closedObject({ context_tokens: count.optional(), start_at: share.default(0.8), keep: share.default(0.16) }),
  },
};
