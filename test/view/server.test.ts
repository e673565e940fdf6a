import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { saveChanges } from "../../results/changes.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { attempt, manifestOf, request, writeRun } from "../support/runs.ts";
import { jsonl, view, writeAttempt } from "./viewer.ts";

const SECRET = "outside-secret";

const listing = (dir) => readdirSync(dir, { recursive: true }).map((name) => [name, statSync(join(dir, name)).mtimeMs]);

test("view answers only GETs of its own page, serves no text as HTML and writes nothing", async () => {
  const record = attempt();
  // Above 32 MiB, any other command would write a cache beside this log.
  const requests = Array.from({ length: 34 }, (_, at) => request(record, { request: at + 1, error: "x".repeat(1e6) }));
  const dir = await writeRun({ attempts: [record], requests });
  writeAttempt(dir, record, [{ role: "agent", text: "<script>alert(1)</script>" }]);
  const before = listing(dir);
  const { url, get, child } = await view(dir);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}\/$/);
  const { host, port } = new URL(url);
  const steps = `/api/steps?run=run&trial=${record.trial}&attempt=1&from=1&to=1`;

  const cases = [
    [200, {}],
    [200, { host: `localhost:${port}` }],
    [200, { host: "localhost:9999", origin: "http://localhost:9999", "sec-fetch-site": "same-origin" }],
    [403, { host: `site.example:${port}` }],
    [403, { host: `localhost.site.example:${port}` }],
    [403, { host: `${host}.site.example` }],
    [403, { origin: "http://site.example" }],
    [403, { origin: "null" }],
    [403, { origin: "http://127.0.0.1:1" }],
    [403, { "sec-fetch-site": "same-site" }],
    [403, { "sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate" }],
  ];
  for (const [status, headers] of cases)
    expect([headers, (await get(steps, { headers })).status]).toEqual([headers, status]);
  for (const method of ["POST", "PUT", "DELETE", "OPTIONS"]) expect((await get(steps, { method })).status).toBe(405);
  expect((await get("/", { headers: { host: "site.example" } })).status).toBe(403);

  for (const start of ["", "/", `/${"0".repeat(32)}`, new URL(url).pathname.slice(0, -2)])
    for (const path of [`${start}/`, start + steps, `${start}/api/data`])
      expect(await get("", { path })).toMatchObject({ status: 403, text: expect.stringContaining("whole address") });

  const page = await get("/", { headers: { "sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate" } });
  expect([page.status, page.headers["content-security-policy"]]).toEqual([200, "frame-ancestors 'none'"]);
  expect(page.text).not.toContain(record.trial);
  const answer = await get(steps);
  expect(JSON.parse(answer.text)).toEqual([{ step: 1, role: "agent", text: "<script>alert(1)</script>" }]);
  expect(answer.headers).toMatchObject({
    "content-type": "application/json; charset=utf-8",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
  });
  expect(answer.headers["access-control-allow-origin"]).toBeUndefined();
  expect((await get("/<b>")).headers["content-type"]).toBe("text/plain; charset=utf-8");
  expect(await get(steps.replace("from=1", "from=x"))).toMatchObject({
    status: 400,
    text: expect.stringContaining('"from"'),
  });
  expect(JSON.parse((await get("/api/data")).text).summary.passed).toBe(1);

  const taken = await harnessgrid(["view", await writeRun(), "--port", port]);
  expect([taken.exitCode, taken.stderr]).toEqual([2, expect.stringContaining(`cannot listen on port ${port}`)]);
  child.kill("SIGINT");
  expect((await child).exitCode).toBe(0);
  expect(listing(dir)).toEqual(before);
});

test("no path and no link in a run folder leads out of it", async () => {
  const outside = scratch({
    "1/transcript.jsonl": jsonl([{ step: 1, role: "agent", text: SECRET }]),
    "1/verifier/test-stdout.txt": SECRET,
    "log.jsonl": `${SECRET}\n`,
  });
  saveChanges(outside, {
    workdir: "/",
    files: [{ path: "/a", change: "added", after: Buffer.from(SECRET) }],
    unlisted: 0,
    gaps: [],
  });
  const names = ["files", "folders", "attempt", "trial"];
  const dir = await writeRun({ attempts: names.map((trial) => attempt({ trial, task: trial })) });
  const link = (target, path) => {
    mkdirSync(join(dir, path, ".."), { recursive: true });
    rmSync(join(dir, path), { force: true });
    symlinkSync(join(outside, target), join(dir, path));
  };
  link("1/transcript.jsonl", "trials/files/1/transcript.jsonl");
  for (const name of ["trajectory.jsonl", "agent.log", "steps.json", "verifier/out"])
    link("log.jsonl", `trials/files/1/${name}`);
  saveChanges(join(dir, "trials/files/1"), {
    workdir: "/",
    files: [{ path: "/a", change: "added", after: Buffer.alloc(14) }],
    unlisted: 0,
    gaps: [],
  });
  link("changes.bin.gz", "trials/files/1/changes.bin.gz");
  link("1/verifier", "trials/folders/1/verifier");
  link("1", "trials/attempt/1");
  link(".", "trials/trial");
  link(".", "trials/running");
  const { get, api } = await view(dir);

  for (const trial of names) {
    const place = { run: "run", trial, attempt: 1 };
    expect(await api("steps", { ...place, from: 1, to: 9 })).toEqual([]);
    expect(await api("evidence", place)).toEqual({ verifier: [], logs: [] });
    expect((await api("request", { ...place, number: 1 })).status).toBe(404);
  }
  expect(await api("search", { q: SECRET, from: 0 })).toEqual({ found: [], done: 4, total: 4 });
  for (const trial of ["running", "..", `../../../${outside}`, "%2e%2e", "..\\x", "a\0"]) {
    expect([400, 404]).toContain((await api("evidence", { run: "run", trial, attempt: 1 })).status);
  }
  expect((await api("attempts", { run: outside, trial: "files" })).status).toBe(404);
  for (const path of [
    "/run.json",
    "/trials/files/1/agent.log",
    `/../..${outside}/log.jsonl`,
    "/%2e%2e/%2e%2e/x",
    "//x",
    "/%",
  ]) {
    expect((await get(path)).status).toBe(404);
  }

  for (const log of ["attempts", "requests"]) link("log.jsonl", `${log}.jsonl`);
  const refusal = expect.stringContaining("attempts.jsonl: view reads only plain files");
  expect(await api("data")).toEqual({ status: 500, text: refusal });
  expect(await harnessgrid(["view", dir])).toMatchObject({ exitCode: 2, stderr: refusal });
});

test("a shard that appears later is served, with the grade and the output of its regrade", async () => {
  const home = join(scratch(), "run");
  const records = [attempt(), attempt({ task: "u", status: "failed", label: "wrong-answer", reward: 0 })];
  const shard = (index) => {
    const manifest = { ...manifestOf(records), shard: { index, count: 2, tasks: [records[index - 1].task] } };
    return writeRun({ dir: join(home, `shard-${index}-of-2`), attempts: [records[index - 1]], manifest });
  };
  await shard(1);
  const { api } = await view(home);
  const place = { run: "run", trial: records[1].trial, attempt: 1 };
  expect((await api("attempts", place)).status).toBe(404);

  const dir = await shard(2);
  writeAttempt(dir, records[1], [], { "verifier/out": "first", "regrades/0/verifier/out": "second" });
  expect((await api("evidence", place)).verifier).toMatchObject([{ text: "first" }]);
  const regrade = { ...place, task: "u", task_hash: "0", status: "passed", reward: 1 };
  writeFileSync(join(dir, "regrades.jsonl"), jsonl([regrade]));
  expect(await api("attempts", place)).toMatchObject([{ status: "passed", first_status: "failed" }]);
  expect((await api("evidence", place)).verifier).toMatchObject([{ name: "verifier/out", text: "second" }]);
});

test("a torn last line waits for its end, and a damaged one is named", async () => {
  const [first, second] = [attempt(), attempt({ task: "u" })];
  const dir = await writeRun({ attempts: [first], manifest: { tasks: { t: {}, u: {} } } });
  const line = jsonl([second]);
  appendFileSync(join(dir, "attempts.jsonl"), line.slice(0, 50));
  const folder = writeAttempt(dir, first, []);
  writeFileSync(join(folder, "transcript.jsonl"), `${jsonl([{ step: 1, role: "user", text: "a" }])}{"step":2,oops\n`);
  const { api } = await view(dir);
  const version = await api("version");
  expect((await api("attempts", { run: "run", trial: second.trial })).status).toBe(404);
  expect((await api("data")).summary.passed).toBe(1);

  appendFileSync(join(dir, "attempts.jsonl"), line.slice(50));
  expect(await api("attempts", { run: "run", trial: second.trial })).toEqual([second]);
  await expect.poll(() => api("version"), { timeout: 40_000 }).not.toBe(version);
  expect((await api("data")).summary.passed).toBe(2);

  const place = { run: "run", trial: first.trial, attempt: 1 };
  expect(await api("steps", { ...place, from: 1, to: 2 })).toMatchObject([{ text: "a" }]);
  await expect
    .poll(async () => (await api("outline", { ...place, from: 0 })).fault, { timeout: 40_000 })
    .toContain("damaged from byte 36");
});
