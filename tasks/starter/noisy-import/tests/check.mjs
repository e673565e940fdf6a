import assert from "node:assert/strict";
import { parseWeight } from "/app/weight.mjs";

const cases = {
  "77 g": 77,
  "9 kg": 9000,
  "1.005 kg": 1005,
  "3,25 kg": 3250,
  "12KG": 12000,
  "4 x 125 g": 500,
  "7 lb": 3175,
};
for (const [text, grams] of Object.entries(cases)) assert.equal(parseWeight(text), grams, `the weight ${text}`);
for (const text of ["", "kg", "5 litres", "heavy"]) assert.throws(() => parseWeight(text), `"${text}" is not a weight`);

process.exit(42);
