import assert from "node:assert/strict";
import { transfer } from "/app/transfer.mjs";
import { Store } from "./store.mjs";

const store = new Store({ a: 100, b: 0, c: 7 });
const balances = () => Promise.all(["a", "b", "c"].map((key) => store.get(key)));
for (const args of [
  ["a", "nobody", 1],
  ["nobody", "a", 1],
  ["a", "a", 1],
  ["c", "a", 10],
]) {
  assert.equal(await transfer(store, ...args), false, `refused: ${args}`);
}
// Each server has its own client, so a lock in one of them protects nothing.
const client = () => ({ get: (key) => store.get(key), swap: (changes) => store.swap(changes) });
const moved = await Promise.all(Array.from({ length: 30 }, () => transfer(client(), "a", "b", 4)));
assert.deepEqual([moved.filter(Boolean).length, await balances()], [25, ["0", "100", "7"]], "transfers at once");
assert.equal(await transfer(store, "b", "c", 100), true);
assert.deepEqual(await balances(), ["0", "0", "107"], "the balances");

process.exit(42);
