import { join } from "node:path";
import type { Tariff } from "../../billing/tariff.ts";
import { tariffSchema } from "../../billing/tariff-schema.ts";
import type { Run } from "../../results/runs.ts";
import { checked } from "../../support/schema.ts";

/** By run and model, the tariffs that the runs were billed at. */
export type StoredTariffs = Map<string, Map<string, Tariff>>;

export function storedTariffs(runs: Run[]): StoredTariffs {
  const tariffsOf = ({ dir, manifest }: Run): [string, Tariff][] =>
    Object.entries({ ...(manifest.judge && { [manifest.judge.id]: manifest.judge }), ...manifest.models }).flatMap(
      ([id, { tariff }]) =>
        tariff ? [[id, checked(tariffSchema, tariff, () => `${join(dir, "run.json")}: the tariff of "${id}"`)]] : [],
    );
  return new Map(runs.map((run) => [run.run, new Map(tariffsOf(run))]));
}
