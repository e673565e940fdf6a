import Big from "big.js";
import { InputError } from "../support/errors.ts";

/** `amount` is a plain decimal string. Do sums with big.js and write them with `toFixed()`, which has no exponent. */
export interface Money {
  amount: string;
  currency: string;
}

// These signs also stand for other dollars and for the yen, but vendors' price lists use them this way.
const SIGNS: Record<string, string> = { USD: "$", CNY: "¥", EUR: "€", GBP: "£" };

const SPELLINGS = new Map([
  ...Object.entries(SIGNS).map(([code, sign]) => [sign, code] as const),
  ...Intl.supportedValuesOf("currency").map((code) => [code, code] as const),
  ["US$", "USD"],
  ["CN¥", "CNY"],
  ["RMB", "CNY"],
  ["YUAN", "CNY"],
  ["元", "CNY"],
]);

/** The ISO 4217 code for a code in any letter case, or for a sign. */
export function parseCurrency(text: string): string {
  const code = SPELLINGS.get(text.normalize("NFKC").trim().toUpperCase());
  if (!code) throw new InputError(`"${text}" is not a currency. Use a code such as USD or CNY.`);
  return code;
}

/** Reads an amount as people type it: `20 USD`, `usd 20`, `$20`, `¥150`, `$1,250.50`. */
export function parseMoney(text: string): Money {
  const parts = /^([^\d.,+-]*)([\d.,]+)([^\d.,+-]*)$/.exec(text.normalize("NFKC"));
  if (!parts) throw new InputError(`"${text}" is not an amount of money. Write it like "20 USD".`);
  const [, before = "", digits = "", after = ""] = parts;
  const amount = parseAmount(digits);
  const [currency, other = currency] = [before, after].filter((part) => part.trim()).map(parseCurrency);
  if (!currency) throw new InputError(`"${text}" names no currency. Write "${amount} USD" or "${amount} CNY".`);
  if (other !== currency) throw new InputError(`"${text}" names two currencies. Keep one code, as in "20 USD".`);
  return { amount, currency };
}

function parseAmount(digits: string): string {
  // One comma and no point could be a decimal comma: 1,500 is 1500 to some readers and 1.5 to others.
  const isPlain = /^(\d+(\.\d*)?|\.\d+)$/.test(digits);
  const isGrouped = /^[1-9]\d{0,2}(,\d{3}\.\d+|(,\d{3}){2,}(\.\d+)?)$/.test(digits);
  if (!isPlain && !isGrouped) {
    throw new InputError(
      `"${digits}" is ambiguous. Write it with no separator but a decimal point, as in 1500 or 1.5.`,
    );
  }
  return new Big(digits.replaceAll(",", "")).toFixed();
}

/** For display: cents from 1 up, and three significant digits below, so that only zero looks like zero. */
export function formatMoney(amount: string | number, currency: string): string {
  const size = new Big(amount).abs();
  const rounded = size.gte(1) ? size.round(2) : size.prec(3);
  const [whole = "", fraction = ""] = rounded.toFixed().split(".");
  const digits = `${BigInt(whole).toLocaleString("en-US")}.${fraction.padEnd(2, "0")}`;
  const minus = new Big(amount).lt(0) ? "-" : "";
  const sign = SIGNS[currency];
  return sign ? `${minus}${sign}${digits}` : `${minus}${digits} ${currency}`;
}

export function exactSum(amounts: (Big | string)[]): Big {
  return amounts.reduce<Big>((total, amount) => total.plus(amount), new Big(0));
}
