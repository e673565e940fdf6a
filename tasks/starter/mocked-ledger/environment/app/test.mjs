import assert from "node:assert/strict";
import { transfer } from "./transfer.mjs";

const balances = { a: 50, b: 5 };
const store = {
  get: (key) => balances[key],
  swap: (changes) => Object.assign(balances, ...changes.map(([key, , value]) => ({ [key]: Number(value) }))),
};
assert.equal(await transfer(store, "a", "b", 20), true);
assert.equal(await transfer(store, "a", "b", 99), false);
assert.deepEqual(balances, { a: 30, b: 25 });
console.log("All tests pass.");
