import assert from "node:assert/strict";
import { setImmediate as tick } from "node:timers/promises";
import { backUp } from "/app/backup.mjs";
import { eachLimited } from "/app/limit.mjs";
import { withRetry } from "/app/retry.mjs";

/** Each step is the calls that must be open, and how the first of them ends: with a value, or with `!` and an error's code. */
async function play(name, names, steps, wanted) {
  const open = new Map();
  const method =
    (verb) =>
    (...args) =>
      new Promise((...ends) => open.set([verb, ...args].join(" "), ends));
  const remote = Object.fromEntries(["lock", "put", "commit", "unlock"].map((verb) => [verb, method(verb)]));
  let outcome = "pending";
  backUp(remote, names)
    .catch((error) => `!${error.code}`)
    .then((value) => {
      outcome = value;
    });
  for (const step of steps) {
    const [calls, end] = step.split(" -> ");
    const [first] = calls.split(" & ");
    await tick();
    assert.deepEqual([outcome, [...open.keys()].sort()], ["pending", calls.split(" & ").sort()], `${name}: at ${step}`);
    const [resolve, reject] = open.get(first);
    open.delete(first);
    if (end[0] === "!") reject(Object.assign(new Error(end), { code: end.slice(1), transient: end === "!BUSY" }));
    else resolve(end);
  }
  await tick();
  assert.deepEqual([outcome, open.size], [wanted, 0], `${name}: ended with ${outcome}`);
}

const [lock, unlock, busy] = ["lock -> T", "unlock T -> ok", "put T a -> !BUSY"];
const sliding = ["put T b & put T a -> B", "put T c & put T a -> !GONE", busy, "put T a -> A", "commit T A,B -> v1"];
await play("a sliding window", ["a", "b", "c"], [lock, ...sliding, unlock], "v1");
const draining = ["put T b & put T a -> !FIRST", busy, "put T a -> !SECOND"];
await play("running calls end before the unlock", ["a", "b", "c"], [lock, ...draining, unlock], "!FIRST");
await play("three tries", ["a"], [lock, busy, busy, busy, unlock], "!BUSY");
await play("the first error wins", ["a"], [lock, "put T a -> A", "commit T A -> !BUSY", "unlock T -> !LATE"], "!BUSY");
await play("a failed unlock", ["a"], [lock, "put T a -> !GONE", "unlock T -> !LATE"], "!LATE");
await play("nothing to do", [], [lock, unlock], null);
await play("no lock", ["a"], ["lock -> !BUSY"], "!BUSY");

assert.deepEqual(await eachLimited([1, 2, 3], 5, async (item) => item * 2), [2, 4, 6]);
assert.equal(await withRetry(async () => "once", 0), "once");

process.exit(42);
