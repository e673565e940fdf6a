// Moves files between their two forms. The new one is whole and on the disk before the old one goes.
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { toBlocks } from "./blocks.ts";
import { chunksOf } from "./bytes.ts";
import { CONVERSATION, MOST_CONVERSATION_BYTES, TRAJECTORY, TRANSCRIPT, toConversation } from "./conversation.ts";
import { compressedPath, openStored, readStored, storedSize } from "./open.ts";

/** Into `PATH.gz`, if it is plain and longer than `overBytes`. */
export async function compressFile(path: string, overBytes: number, signal: AbortSignal): Promise<void> {
  const stored = sizeOf(path) > overBytes ? openStored(path) : undefined;
  try {
    if (stored?.file === path) await replace([path], `${path}.gz`, toBlocks(stored), signal);
  } finally {
    stored?.close();
  }
}

export async function compressConversation(attemptDir: string, isInHaste: boolean, signal: AbortSignal): Promise<void> {
  const [transcript, trajectory] = [join(attemptDir, TRANSCRIPT), join(attemptDir, TRAJECTORY)];
  if (sizeOf(trajectory) === 0) return;
  const sizes = [storedSize(transcript), storedSize(trajectory)] as const;
  if (sizes.includes(0) || sizes[0] + sizes[1] > MOST_CONVERSATION_BYTES) return;
  const content = await toConversation(readStored(transcript), readStored(trajectory), isInHaste);
  if (content) await replace([transcript, trajectory], join(attemptDir, CONVERSATION), content, signal);
}

/** Makes a file plain again, so that it can be added to. */
export function expandFile(path: string): void {
  const compressed = compressedPath(path);
  const stored = compressed && existsSync(compressed) && openStored(path);
  if (!stored) return;
  const draft = draftOf(path);
  const fd = openSync(draft, "w");
  try {
    for (const chunk of chunksOf(stored)) writeFileSync(fd, chunk);
    fsyncSync(fd);
    renameSync(draft, path);
    rmSync(compressed);
  } finally {
    closeSync(fd);
    stored.close();
    rmSync(draft, { force: true });
  }
}

async function replace(
  plain: string[],
  compressed: string,
  content: Buffer | AsyncIterable<Buffer>,
  signal: AbortSignal,
): Promise<void> {
  const draft = draftOf(compressed);
  const file = await open(draft, "w");
  try {
    await writeFile(file, content, { signal });
    await file.sync();
    renameSync(draft, compressed);
    for (const path of plain) await rm(path, { force: true });
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

/** Always the same, so that the next try replaces what a killed one left. */
function draftOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.draft`);
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}
