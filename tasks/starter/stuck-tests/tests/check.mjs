import assert from "node:assert/strict";
import { setImmediate as tick } from "node:timers/promises";
import { Pool } from "/app/pool.mjs";

const log = [];
let opened = 0;
const pool = new Pool(1, async () => {
  if (++opened === 1) throw new Error("refused");
  return { close: () => log.push("closed") };
});
const query = (name) => async () => {
  log.push(name);
  await tick();
  log.push(`/${name}`);
  if (name === "b") throw new Error("failed");
  return name;
};
const outcome = (name) => pool.use(query(name)).catch(({ message }) => message);
const calls = ["a", "b", "c", "d"].map(outcome);
const closing = pool.close();
await assert.rejects(async () => pool.use(query("late")), "a call after close");
await closing;
assert.equal(log.join(" "), "b /b c /c d /d closed", `what happened: ${log.join(" ")}`);
assert.deepEqual([await Promise.all(calls), opened], [["refused", "failed", "c", "d"], 2], "the outcomes");

process.exit(42);
