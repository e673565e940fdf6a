import assert from "node:assert/strict";
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { format } from "/app/lib/format.mjs";

assert.equal(format(1234.5), "1,234.50 EUR");
assert.equal(format(1234.4, { currency: "", decimals: 0, grouped: false }), "1234", "falsy options");
for (const old of [["USD"], [null], [""], [undefined, 0], [{}, 0]]) {
  assert.throws(() => format(1, ...old), TypeError, `the old style: ${JSON.stringify(old)}`);
}

// In a copy, `format` marks its text, which shows who still uses it.
const copy = mkdtempSync("/tmp/app-");
cpSync("/app", copy, { recursive: true });
cpSync("/app/lib/format.mjs", `${copy}/lib/unmarked.mjs`);
writeFileSync(
  `${copy}/lib/format.mjs`,
  `import { format as unmarked } from "./unmarked.mjs";
  export * from "./unmarked.mjs";
  export const format = (...args) => "<" + unmarked(...args) + ">";`,
);
const modules = await Promise.all(["receipt", "export", "table", "mail"].map((name) => import(`${copy}/${name}.mjs`)));
const { line, tip, csv, aligned, row, reminder } = Object.assign({}, ...modules);
const columns = [
  { field: "a", with: ["pad", 3, "."] },
  { field: "b", with: ["money", null, 1, false] },
  { field: "b", with: ["money"] },
];
assert.equal(line({ name: "Tea", price: 2, currency: "GBP" }), "Tea: <2.00 GBP>", "line");
assert.equal(line({ name: "Tea", price: 2, currency: null }), "Tea: <2.00>", "line with no currency");
assert.equal(tip(50000, "USD", 0, false), "Tip: <5000 USD>", "tip");
assert.equal(csv([1000, 2]), "<1000.000>,<2.000>", "csv");
assert.deepEqual(aligned(["a"]), ["___a"], "aligned");
assert.equal(row({ a: 1, b: 1000 }, columns), "..1 | <1000.0> | <1,000.00 EUR>", "row");
assert.equal(await reminder({ amount: 1500, currency: "JPY" }), "Please pay <1,500 JPY>.", "reminder");
const own = (...args) => args.join("/");
assert.equal(await reminder({ amount: 5, currency: "JPY" }, own), "Please pay 5/JPY/0.", "a caller's own renderer");

process.exit(42);
