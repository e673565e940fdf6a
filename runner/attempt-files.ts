import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { secretsOfProfile } from "../profiles/mcp.ts";
import { hideInText, hideValues } from "../support/hide-values.ts";
import { secretsOfTask } from "../tasks/grants.ts";
import type { Trial } from "./order.ts";
import { secretsOf } from "./own-harnesses.ts";

/** What a sandbox's file names can cause on the host: too long, not valid there, or alike where case is ignored. */
const NAME_FAULTS = ["ENAMETOOLONG", "EILSEQ", "EINVAL", "EEXIST", "EISDIR", "ENOTDIR"];

/** The host's variables that go into the trial's sandboxes. */
export function secretsOfTrial({ arm, task }: Trial): Record<string, string> {
  return { ...secretsOf(arm.harness), ...secretsOfProfile(arm.profile), ...secretsOfTask(task) };
}

/** For a record, whose sentences may quote a sandbox's output. */
export function withoutValues<Value>(record: Value, secrets: Record<string, string>): Value {
  if (Object.keys(secrets).length === 0) return record;
  const hide = (key: string, it: unknown): unknown =>
    (key === "detail" || key === "quote") && typeof it === "string" ? hideInText(it, secrets) : it;
  return JSON.parse(JSON.stringify(record), hide);
}

/** Keeps files that came out of a sandbox, less the secrets that went in. One whose name the host cannot hold is left out. */
export function saveFiles(dir: string, files: Iterable<[string, Buffer]>, secrets: Record<string, string>): void {
  for (const [name, content] of files) {
    const path = hideInText(name, secrets);
    try {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), hideValues(content, secrets));
    } catch (error) {
      if (!NAME_FAULTS.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
  }
}
