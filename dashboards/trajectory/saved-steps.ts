import { wholeLength } from "../../results/jsonl.ts";
import type { Step } from "../../results/transcript.ts";
import { linesBetween, type PlacedLine, parseLine } from "./lines.ts";
import { markOf } from "./marks.ts";
import { StepReader } from "./step-reader.ts";

/** The steps in a transcript. They are in order, so any one is found by bisection, before the file has been read. */
export class SavedSteps extends StepReader {
  readonly waiting = 0;
  #total: number | undefined;

  /** With no file, there are no steps. */
  constructor(file: string | undefined) {
    super(file ?? "");
    this.length = file ? wholeLength(file) : 0;
  }

  get total(): number {
    this.#total ??= this.#before(Infinity).number;
    return this.#total;
  }

  /** They end at a damaged line, which `advance` reports. */
  *steps(from: number): Generator<Step> {
    for (const line of linesBetween(this.file, from > 1 ? this.#before(from).end : 0, this.length)) {
      try {
        yield stepOf(line);
      } catch {
        return;
      }
    }
  }

  /** Parses each line once, unless one is damaged. */
  override readAll(): ReturnType<StepReader["readAll"]> {
    try {
      return { steps: Array.from(linesBetween(this.file, 0, this.length), stepOf), fault: undefined };
    } catch {
      return super.readAll();
    }
  }

  close(): void {}

  protected take(line: PlacedLine): void {
    const mark = markOf(stepOf(line));
    if (mark) this.marks.push(mark);
  }

  /** The last step below a number, and where its line ends. */
  #before(step: number): { number: number; end: number } {
    let found = { number: 0, end: 0 };
    for (let high = this.length; found.end < high; ) {
      const middle = found.end + Math.floor((high - found.end) / 2);
      const next = this.#firstFrom(middle);
      if (next && next.number < step) found = next;
      else high = middle;
    }
    return found;
  }

  /** Reading from the byte before tells a line that starts at `offset` from the rest of an earlier one. */
  #firstFrom(offset: number): { number: number; end: number } | undefined {
    for (const { bytes, start, end } of linesBetween(this.file, Math.max(0, offset - 1), this.length)) {
      if (start < offset) continue;
      const number = /^\W*step":\s*(\d+)/.exec(bytes.toString("utf8", 0, 32))?.[1];
      if (number) return { number: Number(number), end };
    }
    return undefined;
  }
}

function stepOf(line: PlacedLine): Step {
  const step = parseLine<Step>(line);
  if (typeof step?.text !== "string") throw new Error("a line is not a step");
  return step;
}
