import type { Cell, ForkPoint } from "./record.ts";

export const FORMAT_VERSION = 1;

/** `run.json`: what the run is made of. A resume may add to it, and never changes what a name stands for. */
export interface Manifest {
  format: number;
  name: string;
  created_at: string;
  harnessgrid_version: string;
  seed: number | null;
  repeats: number;
  sandbox: string | null;
  /** Those that the grid set. */
  caps?: Partial<Record<"processes" | "memory_mb" | "disk_mb", number | undefined>> | undefined;
  /** The grid file or flags, as an error message would name them. */
  source: string;
  cells: Cell[];
  /** Set once a resume has added a second plan, since not every cell may then be meant to try every task. */
  plans?: Planned[];
  /** By id. Each holds the settings and the whole tariff that the run used, and never a key. */
  models: Record<string, Record<string, unknown>>;
  /** The model that grades the tasks that need one, kept as those are. */
  judge?: (Record<string, unknown> & { id: string }) | undefined;
  /** `own` is what the file of a user's own harness said. It names host variables, and never holds their values. */
  harnesses: Record<string, { version: string | null; own?: object | undefined }>;
  profiles: Record<string, Record<string, unknown>>;
  /** `suite` is set for a task fetched with git. Its `url` holds no credential. */
  tasks: Record<
    string,
    {
      hash: string | null;
      /** Of what the agent is given. `regrade` may change `hash`, and never this. */
      work_hash?: string;

      dir: string | null;
      metadata: Record<string, unknown>;
      suite?: { source: string; version: string | undefined; url: string; folder: string; commit: string } | undefined;
    }
  >;
  /** The folder holds only the trials of `tasks`. All else describes the whole grid, which began with those `dealt`. */
  shard?: { index: number; count: number; tasks: string[]; dealt: string[] };
  /** The run is one fork, which counts towards no score. */
  fork?: ForkPoint;
  /** Another tool ran the trials. Only such a run has nulls above, for what its source does not say. */
  imported?: true;
  /** For an import: the trials that its source says were planned, where some have not ended. All else is inferred. */
  stated_plans?: Planned[];
}

/** Each of the cells on each of the tasks. */
export interface Planned {
  cells: Cell[];
  tasks: string[];
  repeats: number;
}

export function plansOf({ plans, cells, tasks, repeats, fork }: Manifest): Planned[] {
  if (fork) return [];
  return plans ?? [{ cells, tasks: Object.keys(tasks), repeats }];
}

export function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((it) => [JSON.stringify(it), it])).values()];
}

/** All that either holds. Where both have a name, `later` says what it stands for. */
export function unionOf(earlier: Manifest, later: Manifest): Manifest {
  const plans = distinct([...plansOf(earlier), ...plansOf(later)]);
  return {
    ...later,
    ...(plans.length > 1 && { plans }),
    created_at: earlier.created_at,
    repeats: Math.max(earlier.repeats, later.repeats),
    cells: distinct([...earlier.cells, ...later.cells]),
    models: { ...earlier.models, ...later.models },
    judge: later.judge ?? earlier.judge,
    harnesses: { ...earlier.harnesses, ...later.harnesses },
    profiles: { ...earlier.profiles, ...later.profiles },
    tasks: { ...earlier.tasks, ...later.tasks },
  };
}
