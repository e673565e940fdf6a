// Decides which trials are new to a run and under what names they enter it, before anything is written.
import { basename, resolve } from "node:path";
import packageJson from "../../package.json" with { type: "json" };
import { InputError } from "../../support/errors.ts";
import { distinct, FORMAT_VERSION, type Manifest, type Planned } from "../manifest.ts";
import type { AttemptRecord, Cell } from "../record.ts";
import { trialId } from "../trial-id.ts";
import type { Found } from "./found.ts";

/** Every record is a copy of this, so all have one shape, which halves the time of a large import. */
const UNKNOWNS = {
  ...{ trial: "", attempt: 1, model: "", harness: "", profile: "", task: "", repeat_index: 0 },
  ...{ status: "error", label: null, detail: null, reward: null, rewards: null },
  ...{ cost: null, currency: null, requests: null, incomplete_requests: null, turns: null, tool_calls: null },
  ...{ input_tokens: null, cache_read_tokens: null, cache_write_tokens: null, output_tokens: null },
  ...{ started_at: null, wall_ms: null, agent_ms: null, verifier_ms: null },
  ...{ sandbox: null, scripted: false, translated: null, imported: "", source_id: "" },
} satisfies AttemptRecord;

/** The repeats of one cell on one task. */
interface Repeats {
  cell: Cell;
  task: string;
  /** How many this import says have not ended. */
  unfinished: number;
  /** By repeat: its latest attempt. */
  latest: Map<number, Pick<AttemptRecord, "attempt" | "label">>;
  /** No lower repeat is free. */
  next: number;
}

function sourceIdOf({ format, id }: Found): string {
  return `${format}:${id}`;
}

export class Ledger {
  readonly #dir: string;
  readonly #earlier: Manifest | undefined;
  readonly #known = new Map<string | undefined, AttemptRecord>();
  readonly #repeats = new Map<string, Repeats>();
  readonly #cells = new Map<string, Cell>();
  readonly #models: Map<string, Manifest["models"][string]>;
  readonly #harnesses: Map<string, Manifest["harnesses"][string]>;
  readonly #profiles: Map<string, Manifest["profiles"][string]>;
  readonly #tasks: Map<string, Manifest["tasks"][string]>;

  constructor(dir: string, earlier: Manifest | undefined, attempts: Iterable<AttemptRecord>) {
    if (earlier && !earlier.imported) {
      throw new InputError(`${dir} holds results that harnessgrid metered. Import into another folder, and name both.`);
    }
    this.#dir = dir;
    this.#earlier = earlier;
    this.#models = new Map(Object.entries(earlier?.models ?? {}));
    this.#harnesses = new Map(Object.entries(earlier?.harnesses ?? {}));
    this.#profiles = new Map(Object.entries(earlier?.profiles ?? {}));
    this.#tasks = new Map(Object.entries(earlier?.tasks ?? {}));
    for (const cell of earlier?.cells ?? [])
      this.#cells.set(JSON.stringify([cell.model, cell.harness, cell.profile]), cell);
    for (const attempt of attempts) this.#note(attempt);
  }

  /** Its record, or undefined when the run already holds it. */
  enter(found: Found): AttemptRecord | undefined {
    const { fields, format } = found;
    const twin = this.recordOf(found);
    if (twin) return this.#checkSame(found, twin);

    const cell = this.#enterNames(found);
    const repeats = this.#repeatsOf(cell, fields.task);
    const isFree = (index: number): boolean =>
      (repeats.latest.get(index) ?? { label: "interrupted" }).label === "interrupted";
    while (!isFree(repeats.next)) repeats.next++;
    const repeat_index =
      fields.repeat_index != null && isFree(fields.repeat_index) ? fields.repeat_index : repeats.next;
    const key = {
      trial: trialId(cell, fields.task, repeat_index),
      attempt: (repeats.latest.get(repeat_index)?.attempt ?? 0) + 1,
    };
    const record: AttemptRecord = { ...UNKNOWNS };
    for (const name in fields) {
      const value = Reflect.get(fields, name);
      if (value !== undefined) Reflect.set(record, name, value);
    }
    Object.assign(record, key, cell, { repeat_index, imported: format, source_id: sourceIdOf(found) });
    this.#note(record);
    return record;
  }

  /** One more trial than have ended is planned for its cell and task. */
  expect(found: Found): void {
    this.#repeatsOf(this.#enterNames(found), found.fields.task).unfinished++;
  }

  recordOf(found: Found): AttemptRecord | undefined {
    return this.#known.get(sourceIdOf(found));
  }

  manifest(sources: string[], plannedTasks: Iterable<string>): Manifest {
    for (const task of plannedTasks)
      if (!this.#tasks.has(task)) this.#tasks.set(task, { hash: null, dir: null, metadata: {} });
    const attempts = [...this.#known.values()];
    const [sandbox = null, another] = new Set(attempts.map((it) => it.sandbox));
    const stated_plans = this.#statedPlans();
    const starts = attempts.flatMap((it) => it.started_at ?? []);
    return {
      format: FORMAT_VERSION,
      name: this.#earlier?.name ?? basename(resolve(this.#dir)),
      created_at: starts.sort()[0] ?? this.#earlier?.created_at ?? new Date().toISOString(),
      harnessgrid_version: packageJson.version,
      imported: true,
      source: [...new Set([...(this.#earlier?.source.split(", ") ?? []), ...sources])].join(", "),
      seed: null,
      repeats: this.#usualRepeats(),
      sandbox: another === undefined ? sandbox : null,
      cells: [...this.#cells.values()],
      ...(stated_plans.length > 0 && { stated_plans }),
      models: Object.fromEntries(this.#models),
      harnesses: Object.fromEntries(this.#harnesses),
      profiles: Object.fromEntries(this.#profiles),
      tasks: Object.fromEntries(this.#tasks),
    };
  }

  #enterNames(found: Found): Cell {
    const { model, profile, scripted } = found.fields;
    const cell = { model: model ?? "unknown", harness: this.#harnessOf(found), profile: profile ?? "unknown" };
    this.#enterTask(found);
    if (!this.#models.has(cell.model) || scripted) this.#models.set(cell.model, scripted ? { scripted: true } : {});
    if (!this.#profiles.has(cell.profile))
      this.#profiles.set(cell.profile, found.options ? { options: found.options } : {});
    return cell;
  }

  #note(record: AttemptRecord): void {
    this.#known.set(record.source_id, record);
    this.#repeatsOf(record, record.task).latest.set(record.repeat_index, record);
  }

  #repeatsOf({ model, harness, profile }: Cell, task: string): Repeats {
    const key = JSON.stringify([model, harness, profile, task]);
    const known = this.#repeats.get(key);
    if (known) return known;
    const repeats = { cell: { model, harness, profile }, task, latest: new Map(), next: 0, unfinished: 0 };
    this.#repeats.set(key, repeats);
    this.#cells.set(JSON.stringify([model, harness, profile]), repeats.cell);
    return repeats;
  }

  /** A trial that ends takes the place of an unfinished one, so what an earlier import stated still holds. */
  #statedPlans(): Planned[] {
    const lacking = [...this.#repeats.values()].filter(({ unfinished }) => unfinished > 0);
    const plans = new Map<string, Planned>();
    for (const { cell, task, latest, unfinished } of lacking) {
      const repeats = latest.size + unfinished;
      const key = JSON.stringify([cell, repeats]);
      if (!plans.get(key)?.tasks.push(task)) plans.set(key, { cells: [cell], tasks: [task], repeats });
    }
    return distinct([...(this.#earlier?.stated_plans ?? []), ...plans.values()]);
  }

  /** Skipping the rows of a second batch that agree with the first, and adding the others, would bias every rate. */
  #checkSame({ fields, place }: Found, twin: AttemptRecord): undefined {
    const differing = (["status", "reward", "cost", "wall_ms", "started_at"] as const).find(
      (name) => fields[name] != null && fields[name] !== twin[name],
    );
    if (!differing) return undefined;
    throw new InputError(
      `${place}: ${this.#dir} already holds this trial, with ${differing} ${twin[differing]} and not ${fields[differing]}. Import it into another folder or, if it is a further trial from a table, add --set run=NAME.`,
    );
  }

  /** Another version of a harness is another harness. */
  #harnessOf({ fields, harnessVersion }: Found): string {
    const [plain, version] = [fields.harness ?? "unknown", harnessVersion ?? null];
    const held = this.#harnesses.get(plain)?.version;
    const name = held && version && held !== version ? `${plain}@${version}` : plain;
    this.#harnesses.set(name, { version: version ?? held ?? null });
    return name;
  }

  #enterTask({ fields: { task }, taskHash, dataset, place }: Found): void {
    const held = this.#tasks.get(task);
    if (held?.hash && taskHash && held.hash !== taskHash) {
      throw new InputError(
        `${place}: this is another version of the task "${task}" than the trials before it ran. Import each job into a run of its own.`,
      );
    }
    if (!held?.hash) this.#tasks.set(task, { hash: taskHash ?? null, dir: null, metadata: dataset ? { dataset } : {} });
  }

  /** The commonest number, so that one task that was run again does not make all the others look unfinished. */
  #usualRepeats(): number {
    const tally = new Map<number, number>();
    for (const { latest, unfinished } of this.#repeats.values()) {
      const size = latest.size + unfinished;
      tally.set(size, (tally.get(size) ?? 0) + 1);
    }
    return [...tally].sort(([a, ofA], [b, ofB]) => ofB - ofA || a - b)[0]?.[0] ?? 1;
  }
}
