// Finishes what a runner that was stopped left undone in the folder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { attemptPath } from "../results/run-folder.ts";
import type { RunWriter } from "../results/run-writer.ts";
import type { Compressor } from "../results/stored/compressor.ts";
import { TRAJECTORY } from "../results/stored/conversation.ts";
import { saveTranscript } from "../results/transcript.ts";
import { InputError } from "../support/errors.ts";
import type { Abandoned, History } from "./history.ts";

export async function takeOver(writer: RunWriter, history: History, compressor: Compressor): Promise<void> {
  for (const abandoned of history.abandoned) {
    await transcribeAbandoned(writer.dir, abandoned);
    writer.appendAttempt(abandoned.record);
  }
  for (const [trial, latest] of history.latest) {
    for (let attempt = 1; attempt <= latest.attempt; attempt++) {
      const dir = attemptPath(writer.dir, trial, attempt);
      if (existsSync(join(dir, TRAJECTORY))) compressor.addAttempt(dir);
    }
  }
}

async function transcribeAbandoned(runDir: string, { record, requests }: Abandoned): Promise<void> {
  const dir = attemptPath(runDir, record.trial, record.attempt);
  const { transcribe } = await import("../gateway/transcript.ts");
  try {
    const steps = await transcribe(join(dir, TRAJECTORY), requests);
    if (steps.length > 0) saveTranscript(dir, steps);
  } catch (error) {
    // A power cut can damage a trajectory, and the run must still resume. The viewer says where the damage is.
    if (!(error instanceof InputError)) throw error;
  }
}
