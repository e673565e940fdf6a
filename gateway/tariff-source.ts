import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { findTariff, nearestPricedName } from "../billing/catalogue.ts";
import type { Tariff } from "../billing/tariff.ts";
import { tariffSchema } from "../billing/tariff-schema.ts";
import { InputError } from "../support/errors.ts";
import { readYamlFile } from "../support/yaml-file.ts";

/** A grid's `tariff:` value: a catalogue name, the path of a tariff file, or the tariff itself. */
export const tariffSpecSchema = z.union([z.string().trim().min(1).max(4096), tariffSchema], {
  error: "must be a model's name, the path of a tariff file, or rates such as { currency: USD, input: 3, output: 15 }",
});

export type TariffSpec = z.output<typeof tariffSpecSchema>;

/** `currency` picks among a catalogue vendor's lists. Nothing is converted, so check the currency of the result. */
export async function resolveTariff(
  spec: TariffSpec,
  { baseDir, currency }: { baseDir: string; currency?: string },
): Promise<Tariff> {
  if (typeof spec !== "string") return spec;
  const isPath = /^[./]|\.(ya?ml|json)$/i.test(spec);
  const listed = isPath ? undefined : await findTariff(spec, currency);
  if (listed) return listed;
  const file = resolve(baseDir, spec);
  if (isPath || existsSync(file)) return readYamlFile(file, tariffSchema).value;
  const nearest = await nearestPricedName(spec);
  const hint = nearest ? `Did you mean "${nearest}"?` : "Name it as vendor/model, or write its rates in a tariff file.";
  throw new InputError(`No price is known for "${spec}". ${hint}`);
}
