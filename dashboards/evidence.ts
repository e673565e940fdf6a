// The evidence for comparisons as JSON, so that the page can run the functions that the terminal runs.
import { byCell, type CellResults, type TaskResult } from "../analysis/cells.ts";
import type { Evidence } from "../analysis/compare/compare.ts";
import type { CellCosts, CostsOf, TaskCost } from "../analysis/cost/task-costs.ts";
import type { ServedBy } from "../analysis/served-by.ts";
import { endpointOf, upstreamName } from "../analysis/set-up.ts";
import type { Manifest } from "../results/manifest.ts";

interface PackedCell extends Omit<CellResults, "source" | "tasks"> {
  tasks: [string, TaskResult][];
  served_by: ServedBy[];
  costs: Omit<CellCosts, "tasks"> & { tasks: [string, TaskCost][] };
}

export interface PackedEvidence extends Pick<Evidence, "early_stops" | "usage"> {
  runs: { run: string; manifest: Manifest }[];
  /** In the order of `summary.cells`. */
  cells: PackedCell[];
}

export type PricedEvidence = Evidence & { costsOf: CostsOf };

/** A comparison reads these settings of a profile. Of the others it asks only whether two are equal. */
const READ_SETTINGS = ["name", "base", "effort", "limits", "sweep", "ablation"];
const READ_OPTIONS = /timeout|^reasoning_effort$/;

export function packEvidence({ cells, servedBy, costsOf, ...plain }: PricedEvidence): PackedEvidence {
  const numbers = new Map<string, number>();
  const numberOf = (value: unknown): number => {
    const key = JSON.stringify(value);
    return numbers.get(key) ?? numbers.set(key, numbers.size).size - 1;
  };
  return {
    ...plain,
    runs: [...new Set(cells.map(({ source }) => source))].map(({ run, manifest }) => ({
      run,
      manifest: comparable(manifest, numberOf),
    })),
    cells: cells.map((cell) => {
      const [{ source, tasks, ...rest }, costs] = [cell, costsOf(cell)];
      return { ...rest, tasks: [...tasks], served_by: servedBy(cell), costs: { ...costs, tasks: [...costs.tasks] } };
    }),
  };
}

export function unpackEvidence({ runs, cells, ...plain }: PackedEvidence): PricedEvidence {
  const sources = runs.map((run) => ({ ...run, dir: "" }));
  const packedOf = byCell(cells);
  return {
    ...plain,
    cells: cells.flatMap(({ tasks, served_by, costs, ...cell }) => {
      const source = sources.find(({ run }) => run === cell.run);
      return source ? { ...cell, source, tasks: new Map(tasks) } : [];
    }),
    servedBy: (cell) => packedOf(cell)[0]?.served_by ?? [],
    costsOf: (cell) => {
      const { currency = null, is_lower_bound = false, tasks = [] } = packedOf(cell)[0]?.costs ?? {};
      return { currency, is_lower_bound, tasks: new Map(tasks) };
    },
  };
}

/** A manifest that compares as the real one does, with no folder, prompt, plugin or header in it. */
function comparable(manifest: Manifest, numberOf: (value: unknown) => number): Manifest {
  const { format, name, created_at, harnessgrid_version, seed, repeats, sandbox, cells, imported, fork, judge } =
    manifest;
  const settings = (all: object, isRead: (name: string) => boolean): Record<string, unknown> =>
    mapValues({ ...all }, (value: unknown, name) => {
      if (name === "options" && value) return settings(value, (option) => READ_OPTIONS.test(option));
      return isRead(name) ? value : numberOf(value);
    });
  const models = cells.map((cell) => {
    const setUp = { ...cell, source: { manifest } };
    const base_url = endpointOf(setUp);
    return [cell.model, { model: upstreamName(setUp), endpoints: base_url ? [{ base_url }] : [] }];
  });
  return {
    ...{ format, name, created_at, harnessgrid_version, seed, repeats, sandbox, cells, source: "" },
    ...(imported && { imported }),
    ...(fork && { fork: { ...fork, trial: "", drift: undefined } }),
    ...(judge && { judge: { id: judge.id, model: judge.model } }),
    models: Object.fromEntries(models),
    harnesses: mapValues(manifest.harnesses, ({ version }) => ({ version })),
    profiles: mapValues(manifest.profiles, (profile) => settings(profile, (name) => READ_SETTINGS.includes(name))),
    tasks: mapValues(manifest.tasks, ({ hash, metadata }) => ({
      hash,
      dir: null,
      metadata: metadata?.category === undefined ? {} : { category: metadata.category },
    })),
  };
}

function mapValues<From, To>(record: Record<string, From>, to: (value: From, key: string) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, to(value, key)]));
}
