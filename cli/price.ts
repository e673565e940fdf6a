import { parseCurrency } from "../billing/money.ts";
import { tariffWarnings } from "../billing/outlook.ts";
import { cardAt, costOf, priceUsage, type Rates, tierOf } from "../billing/tariff.ts";
import { promptTokens, TOKEN_KINDS, type Usage } from "../billing/usage.ts";
import { resolveTariff } from "../gateway/tariff-source.ts";
import { InputError } from "../support/errors.ts";
import { EXIT } from "./exit-codes.ts";
import { instantFlag } from "./flags/values.ts";
import { print, printJson, printNote } from "./print.ts";
import { table } from "./table.ts";

type CountFlag = "input" | "cacheRead" | "cacheWrite" | "cacheWrite1h" | "cacheWrite12h" | "output";

export type PriceFlags = Partial<Record<CountFlag | "at" | "currency", string>> & { json?: boolean };

export async function printQuote(model: string, flags: PriceFlags): Promise<void> {
  const at = new Date(instantFlag(flags.at ?? "now"));
  const tokens = usageOf(flags);
  const currency = flags.currency === undefined ? undefined : parseCurrency(flags.currency);
  const tariff = await resolveTariff(model, { baseDir: ".", currency });
  if (currency && currency !== tariff.currency) {
    throw new InputError(
      `${model} has no price list in ${currency}, and currencies are never converted. Use --currency ${tariff.currency}.`,
    );
  }
  const { card } = cardAt(tariff, at);
  if (!card) throw new InputError(`No price is known for ${model} before ${tariff.periods[0]?.from}.`);

  const price = priceUsage(tariff, tokens, at);
  const rates = tierOf(card, promptTokens(tokens));
  const warnings = tariffWarnings(tariff, at);
  for (const kind of TOKEN_KINDS.filter((it) => tokens[it] > 0 && rates[it] === null)) {
    warnings.push(`The tariff ${tariff.name} has no rate for ${kind}, so the cost is unknown.`);
  }
  for (const warning of warnings) printNote(`warning: ${warning}`);

  if (flags.json) {
    const perMillion = Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, rates[kind]]));
    printJson({ ...price, tariff: tariff.name, at, tokens, rates: perMillion, warnings });
  } else {
    print(`${tariff.name} at ${at.toISOString()}, ${price.tariff_window}\n`);
    print(itemised(tokens, rates, tariff.currency));
    print(`\nCost: ${price.cost === null ? "unknown" : `${price.cost} ${price.currency}`}`);
  }
  if (price.cost === null) process.exitCode = EXIT.incomplete;
}

function usageOf(flags: PriceFlags): Usage {
  return {
    input: parseCount("--input", flags.input),
    cache_read: parseCount("--cache-read", flags.cacheRead),
    cache_write: parseCount("--cache-write", flags.cacheWrite),
    cache_write_1h: parseCount("--cache-write-1h", flags.cacheWrite1h),
    cache_write_12h: parseCount("--cache-write-12h", flags.cacheWrite12h),
    output: parseCount("--output", flags.output),
  };
}

function parseCount(flag: string, text = "0"): number {
  if (/^(\d{1,15}|[1-9]\d{0,2}([,_]\d{3}){1,4})$/.test(text.trim())) return Number(text.replace(/[,_]/g, ""));
  throw new InputError(
    `${flag}: "${text}" is not a count of tokens. Write a whole number of up to 15 digits, like 90000.`,
  );
}

function itemised(tokens: Usage, rates: Rates, currency: string): string {
  const shown = TOKEN_KINDS.filter((kind) => tokens[kind] > 0 || !kind.startsWith("cache_write"));
  const rows = shown.map((kind) => {
    const rate = rates[kind];
    const cost = rate && costOf(tokens[kind], rate).toFixed();
    return [kind, tokens[kind].toLocaleString("en-US"), rate ?? "unknown", cost ?? "unknown"];
  });
  return table(["kind", "tokens", `${currency} per million`, currency], rows);
}
