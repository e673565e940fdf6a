import assert from "node:assert/strict";
import { Pool } from "./pool.mjs";

const pool = new Pool(1, () => {
  const keepAlive = setInterval(() => {}, 1000);
  return { close: () => clearInterval(keepAlive) };
});
await assert.rejects(pool.use(() => Promise.reject(new Error("a bad query"))));
assert.equal(await pool.use(() => 1), 1);
await pool.close();
console.log("passed");
