import type { Tariff } from "../../billing/tariff.ts";
import { resolveTariff } from "../../gateway/tariff-source.ts";
import type { Run } from "../../results/runs.ts";
import { InputError } from "../../support/errors.ts";
import type { StoredTariffs } from "./stored-tariffs.ts";

export interface TariffChoice {
  /** A model of the runs, a name in the catalogue, or a tariff file. */
  name: string;
  currency: string | undefined;
}

/** The tariff to reprice at, and words for it. A run's own copy wins over the catalogue, and the newest run's first. */
export async function findTarget(
  { name, currency }: TariffChoice,
  runs: Run[],
  stored: StoredTariffs,
): Promise<{ tariff: Tariff; title: string }> {
  const newestFirst = runs.toSorted((a, b) => Date.parse(b.manifest.created_at) - Date.parse(a.manifest.created_at));
  const kept = newestFirst.flatMap(({ run }) =>
    [...(stored.get(run) ?? [])].map(([id, tariff]) => ({ run, id, tariff })),
  );
  const named = kept.filter(({ id }) => id === name);
  const found = named.find(({ tariff }) => tariff.currency === (currency ?? tariff.currency));
  if (found) return { tariff: found.tariff, title: `${name} (as stored in ${found.run})` };

  const [billedIn, another] = new Set(kept.map(({ tariff }) => tariff.currency));
  const wanted = currency ?? (another ? undefined : billedIn);
  const tariff = await resolveTariff(name, { baseDir: ".", currency: wanted }).catch((error) => {
    if (named[0]) return named[0].tariff;
    if (!(error instanceof InputError)) throw error;
    const ids = [...new Set(kept.map(({ id }) => id))];
    const hint = ids.length > 0 ? ` The runs hold the tariffs of ${ids.join(", ")}.` : "";
    throw new InputError(`--tariff: ${error.message}${hint}`);
  });
  if (currency && tariff.currency !== currency) {
    throw new InputError(`--currency: ${name} is priced in ${tariff.currency}, and currencies are never converted.`);
  }
  return { tariff, title: name };
}
