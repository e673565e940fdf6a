// A tariff as users write it, inline or in a file. The shipped tariffs are written in the same form.
import Big from "big.js";
import * as z from "zod";
import { InputError } from "../support/errors.ts";
import { closedObject, reporting } from "../support/schema.ts";
import { WEEKDAYS } from "./calendar.ts";
import type { Period, RateCard, Rates, Tariff } from "./tariff.ts";
import {
  checkedRate,
  currencyField,
  daysField,
  holidaysField,
  hoursField,
  instantField,
  multiplierField,
  rateField,
  zoneField,
} from "./tariff-fields.ts";
import { TOKEN_KINDS } from "./usage.ts";

const rateShape = {
  input: rateField.optional(),
  cache_read: rateField.nullish(),
  cache_write: rateField.nullish(),
  cache_write_1h: rateField.nullish(),
  cache_write_12h: rateField.nullish(),
  output: rateField.optional(),
};

const cardShape = {
  ...rateShape,
  long_context: z
    .array(closedObject({ above: z.int().positive(), ...rateShape }))
    .max(20)
    .optional(),
};

const peakSchema = closedObject({
  multiplier: multiplierField.optional(),
  ...cardShape,
  zone: zoneField,
  hours: hoursField,
  days: daysField.default([...WEEKDAYS]),
  holidays: holidaysField.default([]),
});

const periodShape = { from: instantField.optional(), ...cardShape, peak: peakSchema.optional() };

type WrittenRates = Partial<Rates>;
type WrittenCard = z.output<z.ZodObject<typeof cardShape>>;
type WrittenPeriod = z.output<z.ZodObject<typeof periodShape>>;

/**
 * Cached tokens are input, so without a rate of their own they cost what input costs. A vendor that does charge for
 * cache writes charges by their lifetime, so one lifetime's rate says nothing of another's.
 */
function completeRates(written: WrittenRates, place: string, base?: WrittenRates): Rates {
  const needed = TOKEN_KINDS.filter((kind) => kind === "input" || kind === "output" || base?.[kind] != null);
  const missing = needed.filter((kind) => written[kind] === undefined);
  const { input, output } = written;
  if (input === undefined || output === undefined || missing.length > 0) {
    throw new InputError(`${place} needs a rate per million tokens for ${missing.join(", ")}.`);
  }
  const { cache_read = input, cache_write = input } = written;
  const longerWrite = cache_write === input || cache_write === "0" ? cache_write : null;
  const { cache_write_1h = longerWrite, cache_write_12h = longerWrite } = written;
  return { input, cache_read, cache_write, cache_write_1h, cache_write_12h, output };
}

function completeCard(written: WrittenCard, place: string, base?: WrittenCard): RateCard {
  const tiers = (written.long_context ?? []).toSorted((a, b) => a.above - b.above);
  if (new Set(tiers.map(({ above }) => above)).size < tiers.length) {
    throw new InputError(`${place} has two long_context tiers with the same "above".`);
  }
  if (base?.long_context?.length && !written.long_context) {
    throw new InputError(`${place} needs long_context tiers of its own, or a multiplier in place of its rates.`);
  }
  return {
    ...completeRates(written, place, base),
    long_context: tiers.map((tier) => ({
      above: tier.above,
      ...completeRates(tier, `the tier above ${tier.above}`, written),
    })),
  };
}

function multiplied(card: RateCard, multiplier: Big): RateCard {
  const scale = (rates: Rates): Rates => {
    const scaled = TOKEN_KINDS.map((kind) => [kind, rates[kind] && checkedRate(multiplier.times(rates[kind]))]);
    return Object.fromEntries(scaled);
  };
  return { ...scale(card), long_context: card.long_context.map((tier) => ({ above: tier.above, ...scale(tier) })) };
}

function completePeriod({ from, peak, ...written }: WrittenPeriod): Period {
  const period = { ...(from && { from }), ...completeCard(written, "the tariff") };
  if (!peak) return period;
  const { multiplier, zone, hours, days, holidays, ...peakRates } = peak;
  if ((multiplier === undefined) === (Object.keys(peakRates).length === 0)) {
    throw new InputError("peak needs either a multiplier or rates of its own, and not both.");
  }
  const card = multiplier ? multiplied(period, multiplier) : completeCard(peakRates, "peak", written);
  if (new Big(card.output).lt(period.output)) {
    throw new InputError("peak is cheaper than off-peak. Give the lower rates first, and the dearer hours under peak.");
  }
  return { ...period, peak: { ...card, zone, hours, days, holidays } };
}

/** Periods may be listed newest first. */
function inDateOrder(periods: Period[]): Period[] {
  const starts = periods.map(({ from }) => from);
  const repeated = starts.findIndex((from, index) => starts.indexOf(from) < index);
  if (repeated >= 0) {
    const from = starts[repeated];
    throw new InputError(from ? `two periods start at ${from}.` : 'every period but the earliest needs a "from".');
  }
  return periods.toSorted((a, b) => ((a.from ?? "") < (b.from ?? "") ? -1 : 1));
}

const periodSchema = closedObject(periodShape).transform(reporting(completePeriod));

export const tariffSchema = closedObject({
  name: z.string().min(1).max(200).default("custom"),
  currency: currencyField,
  billed_at: z.enum(["dispatch", "completion"]).default("dispatch"),
  ...periodShape,
  periods: z.array(periodSchema).min(1).max(1000).transform(reporting(inDateOrder)).optional(),
}).transform(
  reporting(({ name, currency, billed_at, periods, ...only }): Tariff => {
    const [stray] = Object.keys(only);
    if (periods && stray) throw new InputError(`"${stray}" cannot stand beside "periods". Put it in each period.`);
    return { name, currency, billed_at, periods: periods ?? [completePeriod(only)] };
  }),
);
