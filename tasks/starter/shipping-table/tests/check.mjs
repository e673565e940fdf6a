import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { quote } from "/app/quote.mjs";
import { quote as original } from "./original.mjs";

function outcome(price, parcel) {
  try {
    return price(parcel);
  } catch (error) {
    return String(error);
  }
}

const weights = [1, 250, 500, 1000, 2000, 3000, 4000, 5000, 6000].flatMap((grams) => [grams - 1, grams, grams + 1]);
for (const country of ["DE", "de", "AT", "nl", "FR", "US"]) {
  for (const grams of weights) {
    for (const value of [0, 4999, 5000, 12000, 12001]) {
      for (const parcel of [false, true].map((express) => ({ country, grams, value, express }))) {
        assert.equal(outcome(quote, parcel), outcome(original, parcel), JSON.stringify(parcel));
      }
    }
  }
}

const rates = JSON.parse(readFileSync("/app/rates.json", "utf8"));
assert.deepEqual([rates.home.bands[0], rates.near.freeFrom], [[499, 390], 12001], "the table's own values");
rates.home = { countries: ["CH"], bands: [[100, 7]], perKilo: null, freeFrom: null, express: null };
rates.far = {
  countries: [],
  bands: [
    [10, 1],
    [20, 2],
    [30, 3],
  ],
  perKilo: 0,
  freeFrom: 900,
  express: 0,
};
const copy = mkdtempSync("/tmp/app-");
cpSync("/app", copy, { recursive: true });
writeFileSync(`${copy}/rates.json`, JSON.stringify(rates));
const edited = await import(`${copy}/quote.mjs`);
for (const [country, grams, value, express, wanted] of [
  ["CH", 100, 99999, false, 7],
  ["CH", 101, 0, false, "RangeError: too heavy"],
  ["CH", 1, 0, true, "RangeError: no express"],
  ["DE", 20, 899, true, 2],
  ["DE", 30, 900, false, 0],
  ["US", 9000, 0, false, 3],
]) {
  assert.equal(
    outcome(edited.quote, { country, grams, value, express }),
    wanted,
    `edited rates: ${country}, ${grams} g`,
  );
}

process.exit(42);
