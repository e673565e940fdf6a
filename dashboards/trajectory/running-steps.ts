import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import type { RecordedReply } from "../../gateway/recorded.ts";
import { Transcriber } from "../../gateway/transcript.ts";
import { wholeLength } from "../../results/jsonl.ts";
import { temporaryPath } from "../../results/log-source.ts";
import type { AttemptKey, RequestRecord } from "../../results/record.ts";
import { TrajectoryDecoder } from "../../results/trajectory-decoder.ts";
import type { Step } from "../../results/transcript.ts";
import { linesBetween, type PlacedLine, parseLine } from "./lines.ts";
import { markOf } from "./marks.ts";
import { StepReader } from "./step-reader.ts";

/** The steps of an attempt that has no transcript yet, made from its trajectory as that grows. */
export class RunningSteps extends StepReader {
  readonly #decoder = new TrajectoryDecoder<Buffer, RecordedReply>(Buffer.concat);
  readonly #changed = new Set<Step>();
  readonly #transcriber = new Transcriber((step) => this.#changed.add(step));
  readonly #key: AttemptKey;
  readonly #requestLog: string;
  readonly #rows = new Map<number, RequestRecord>();
  #rowsRead = 0;
  /** Steps wait in a temporary file that has no name, at these places. */
  readonly #spill: number;
  readonly #places: [start: number, length: number][] = [];
  #spilled = 0;

  constructor(trajectory: string, requestLog: string, key: AttemptKey) {
    super(trajectory);
    [this.#requestLog, this.#key] = [requestLog, key];
    const path = temporaryPath();
    this.#spill = openSync(path, "wx+", 0o600);
    unlinkSync(path);
  }

  get total(): number {
    return this.#places.length;
  }

  get waiting(): number {
    return this.#decoder.open.size;
  }

  override advance(deadline: number): boolean {
    // A row is written before its reply, so each reply within this length finds its row.
    this.length = wholeLength(this.file);
    return this.#readRows(deadline) && super.advance(deadline);
  }

  *steps(from: number): Generator<Step> {
    for (const [start, length] of this.#places.slice(from - 1)) {
      const bytes = Buffer.allocUnsafe(length);
      readSync(this.#spill, bytes, 0, length, start);
      yield deserialize(bytes);
    }
  }

  close(): void {
    closeSync(this.#spill);
  }

  protected take(line: PlacedLine): void {
    const exchange = this.#decoder.read(parseLine(line));
    if (!exchange) return;
    this.#transcriber.add(exchange, this.#rows.get(exchange.request));
    this.#rows.delete(exchange.request);
    for (const step of this.#changed) {
      const mark = step.step > this.total && markOf(step);
      if (mark) this.marks.push(mark);
      // V8's own format copies a text as it is, where JSON would escape and encode it.
      const bytes = serialize(step);
      const length = writeSync(this.#spill, bytes, 0, bytes.length, this.#spilled);
      this.#places[step.step - 1] = [this.#spilled, length];
      this.#spilled += length;
    }
    this.#changed.clear();
  }

  #readRows(deadline: number): boolean {
    const name = Buffer.from(JSON.stringify(this.#key.trial));
    let count = 0;
    for (const line of linesBetween(this.#requestLog, this.#rowsRead, wholeLength(this.#requestLog))) {
      const row = line.bytes.includes(name) ? parseLine<RequestRecord>(line) : undefined;
      if (row?.trial === this.#key.trial && row.attempt === this.#key.attempt) this.#rows.set(row.request, row);
      this.#rowsRead = line.end;
      if (++count % 4096 === 0 && performance.now() > deadline) return false;
    }
    return true;
  }
}
