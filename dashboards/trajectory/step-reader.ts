import type { Step } from "../../results/transcript.ts";
import { messageOf } from "../../support/errors.ts";
import { linesBetween, type PlacedLine } from "./lines.ts";
import type { Mark, Outline } from "./types.ts";

/** An attempt's steps, of which it holds only the marks. It reads when told to and for as long, so a server stays quick. */
export abstract class StepReader {
  protected readonly file: string;
  protected readonly marks: Mark[] = [];
  /** Where the file's whole lines end. */
  protected length = 0;
  #offset = 0;
  #fault: string | undefined;

  constructor(file: string) {
    this.file = file;
  }

  abstract get total(): number;
  abstract get waiting(): number;
  /** The steps from a number on, as far as they are known. */
  abstract steps(from: number): Generator<Step>;
  abstract close(): void;
  protected abstract take(line: PlacedLine): void;

  /** Reads on until the deadline, by `performance.now()`. True when nothing is left for now. */
  advance(deadline: number): boolean {
    if (this.#fault) return true;
    try {
      for (const line of linesBetween(this.file, this.#offset, this.length)) {
        this.take(line);
        this.#offset = line.end;
        if (performance.now() > deadline) return this.#offset === this.length;
      }
      this.#offset = this.length;
    } catch (error) {
      this.#fault = `Its record is damaged from byte ${this.#offset} on: ${messageOf(error)}.`;
    }
    return true;
  }

  /** For a record that is known to be small. */
  readAll(): { steps: Step[]; fault: string | undefined } {
    this.advance(Infinity);
    return { steps: [...this.steps(1)], fault: this.#fault };
  }

  outline(from: number): Omit<Outline, "edition"> {
    const read = this.#fault || this.length === 0 ? 1 : this.#offset / this.length;
    return { marks: this.marks.slice(from), total: this.total, read, waiting: this.waiting, fault: this.#fault };
  }
}
