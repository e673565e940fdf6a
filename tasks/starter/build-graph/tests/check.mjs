import assert from "node:assert/strict";
import { setImmediate as tick } from "node:timers/promises";
import { runJobs } from "/app/jobs.mjs";

const open = new Map();
function job(name, needs, lock) {
  const run = (results) => new Promise((resolve, reject) => open.set(name, { resolve, reject, results }));
  return { name, run, ...(needs && { needs }), ...(lock && { lock }) };
}
async function end(running, name, how = "resolve") {
  await tick();
  assert.equal([...open.keys()].sort().join(" "), running, `running: ${[...open.keys()]}, and not ${running}`);
  const { results, [how]: settle } = open.get(name);
  open.delete(name);
  settle(how === "resolve" ? `${name}(${results})` : undefined);
}

for (const needs of [["ghost"], ["a"], ["b"]]) {
  await assert.rejects(runJobs([job("free"), job("a", needs), job("b", ["a"])], 2), RangeError, `a needs ${needs}`);
  assert.equal(open.size, 0, "nothing runs in a bad graph");
}

const locked = [job("b", null, "db"), job("c", null, "db")];
const rest = [job("d"), job("e"), job("f", ["g"]), job("g", ["b", "e"])];
const build = runJobs([job("a", ["d", "c", "d"]), ...locked, ...rest, job("h", ["d"]), job("i")], 2);
await end("b d", "d");
await end("b e", "e");
await end("b h", "b", "reject");
await end("c h", "c");
await end("a h", "a");
await end("h i", "h");
await end("i", "i");
const done = (value) => ({ status: "done", value });
const [skipped, failed] = [{ status: "skipped" }, { status: "failed", error: undefined }];
const values = [done("a(d(),c(),d())"), failed, ...["c()", "d()", "e()"].map(done), skipped, skipped];
assert.deepEqual(await build, [...values, done("h(d())"), done("i()")], "the outcomes");
assert.deepEqual(await runJobs([], 1), [], "no jobs");

const chain = Array.from({ length: 20000 }, (_, n) => ({ name: `${n}`, needs: [`${n + 1}`], run: ([sum]) => sum + 1 }));
chain[19999] = { name: "19999", run: () => 1 };
assert.deepEqual((await runJobs(chain, 4))[0], done(20000), "a long chain");
chain[19999].needs = ["__proto__"];
const outcomes = await runJobs([...chain, { name: "__proto__", run: () => assert.fail("at once") }], 4);
assert.deepEqual([outcomes[0], outcomes[20000].status], [skipped, "failed"], "a failure at the foot of a long chain");

process.exit(42);
