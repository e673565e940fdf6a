import { join } from "node:path";
import { InputError, isSystemError } from "../../support/errors.ts";
import { readSteps, stepPath } from "../steps.ts";
import { compressConversation, compressFile } from "./compress.ts";

/** One block of a disk. A log this short is mostly a last error, which people want to read as it lies. */
const SHORT_LOG_BYTES = 4096;

/**
 * Compresses what a run has finished with, one thing at a time and off the main thread, so no trial waits for it.
 * Whatever it cannot compress stays plain, which every reader takes too.
 */
export class Compressor {
  readonly #interrupt: AbortSignal;
  #queue = Promise.resolve();
  #attemptsWaiting = 0;

  constructor(interrupt: AbortSignal) {
    this.#interrupt = interrupt;
  }

  addAttempt(attemptDir: string): void {
    this.#attemptsWaiting++;
    this.#add(async () => {
      this.#attemptsWaiting--;
      for (const { name } of readSteps(attemptDir)) {
        await compressFile(join(stepPath(attemptDir, name), "agent.log"), SHORT_LOG_BYTES, this.#interrupt);
      }
      // Last, because a plain trajectory is what tells a resume that the attempt has something left to compress.
      await compressConversation(attemptDir, this.#attemptsWaiting > 0, this.#interrupt);
    });
  }

  addLog(path: string): void {
    this.#add(() => compressFile(path, 0, this.#interrupt));
  }

  get done(): Promise<void> {
    return this.#queue;
  }

  #add(work: () => Promise<void>): void {
    this.#queue = this.#queue.then(async () => {
      try {
        if (!this.#interrupt.aborted) await work();
      } catch (error) {
        if (!(this.#interrupt.aborted || isSystemError(error) || error instanceof InputError)) throw error;
      }
    });
    // A fault here is for whoever awaits `done`, and must not end the trials under way.
    this.#queue.catch(() => {});
  }
}
