import { mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Leftover } from "./leftover.ts";
import { OWNER, OWNER_PATTERN, ownershipOf } from "./owner.ts";

const NAME = new RegExp(`^harnessgrid-(${OWNER_PATTERN.source})-`);
const WHOLE = { recursive: true, force: true, maxRetries: 3 };
let isInUse = false;

/** How the path of every temporary file begins. What its maker does not remove goes at exit, or with `clean`. */
export function temporaryPrefix(): string {
  if (!isInUse) {
    process.on("exit", () => {
      for (const { name, owner } of temporaryFiles()) if (owner === OWNER) rmSync(name, WHOLE);
    });
  }
  isInUse = true;
  return join(tmpdir(), `harnessgrid-${OWNER}-`);
}

export function temporaryFiles(): Leftover[] {
  let names: string[];
  try {
    names = readdirSync(tmpdir());
  } catch {
    return [];
  }
  return names.flatMap((file) => {
    const [owner, name] = [NAME.exec(file)?.[1], join(tmpdir(), file)];
    return owner ? [{ kind: "temporary" as const, name, owner, remove: () => rm(name, WHOLE) }] : [];
  });
}

/** In the order given. What will not go is left for `clean` to report. */
export async function removeAbandoned(leftovers: Leftover[]): Promise<void> {
  for (const { owner, remove } of leftovers) if (ownershipOf(owner) === "abandoned") await remove().catch(() => {});
}

/** Gives a temporary folder a name that outlasts this process, for a user to look into. */
export function keepTemporary(dir: string, word: string): string {
  const kept = mkdtempSync(join(tmpdir(), `harnessgrid-${word}-`));
  renameSync(dir, kept);
  return kept;
}
