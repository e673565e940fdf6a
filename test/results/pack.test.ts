import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { escaped, unescaped } from "../../results/pack/format.ts";
import { packRun } from "../../results/pack/pack.ts";
import { unpackRun } from "../../results/pack/unpack.ts";
import { tarOf } from "../../sandbox/tar.ts";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";

const STORED = join(import.meta.dirname, "formats/1");

function filesOf(dir) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const contents = files.map(({ parentPath, name }) => {
    const text = readFileSync(join(parentPath, name), "latin1");
    return [relative(dir, join(parentPath, name)), name === "tool_calls.jsonl" ? text.split("\n").sort() : text];
  });
  return Object.fromEntries(contents.filter(([path]) => !path.startsWith(".")));
}

test("a pack holds a tool's output once, answers as its run does, and unpacks to a run that resumes", async () => {
  const noise = bash('for i in {1..300}; do echo "\\"$(head -c 30 /dev/urandom | base64)\\"\\题"; done');
  const model = await scriptedModel(turns(noise, noise, bash("touch /app/done; echo x >/logs/artifacts/.lock")));
  const { dir, runDir, run } = project({ models: [model.spec] }, { ...task("one"), ...task("two") });
  await run();
  const cli = (...args) => harnessgrid(args, { cwd: dir });
  const { path, bytes } = JSON.parse((await cli("pack", "run/", "--json")).stdout);
  expect(path).toBe(join(dir, "run.hgz"));
  const noiseBytes = 2 * 2 * 300 * 30;
  expect(bytes).toBeLessThan(noiseBytes * 1.4);

  const query = "SELECT run, count(*) AS calls, sum(length(result)) AS text FROM tool_calls GROUP BY ALL";
  const [packed, plain] = await Promise.all([cli("sql", query, "run.hgz", "./run.hgz"), cli("sql", query, "run")]);
  expect(packed.stdout).toBe(plain.stdout);
  expect(packed.stdout).toMatch(/run +6 /);
  expect((await cli("regrade", "run.hgz")).stderr).toContain("it is a pack");
  expect((await cli("unpack", "run.hgz")).stderr).toContain("run: it is not empty");

  await cli("unpack", "run.hgz", "-o", "again");
  expect(filesOf(join(dir, "again"))).toEqual(filesOf(runDir));
  const asked = model.requests.length;
  expect((await cli("run", "grid.yaml", "-o", "again")).stdout).toContain("2 of 2 trials graded, 2 passed");
  expect(model.requests.length).toBe(asked);
});

test("forks come back too, and a link or a path that would not is refused by name", async () => {
  const dir = scratch();
  const [run, file] = [join(dir, "run"), join(dir, "run.hgz")];
  for (const place of [run, join(run, "forks/1")]) cpSync(STORED, place, { recursive: true });
  writeFiles(run, { [`notes/${"题".repeat(60)}`]: "kept" });
  await packRun(run, file);
  await unpackRun(file, join(dir, "again"));
  expect(filesOf(join(dir, "again"))).toEqual(filesOf(run));
  for (const name of ["a\\..\\b", `${"x".repeat(120)}\ny`, `${"a/".repeat(100)}b`]) {
    writeFiles(run, { [`odd/${name}`]: "x" });
    await expect(packRun(run, join(dir, "b.hgz"))).rejects.toThrow(/odd\/.*a path in a pack cannot have/);
    rmSync(join(run, "odd"), { recursive: true });
  }
  symlinkSync("/etc/hostname", join(run, "notes/link"));
  await expect(packRun(run, join(dir, "b.hgz"))).rejects.toThrow("notes/link: a pack holds only files");
  expect(readdirSync(dir).sort()).toEqual(["again", "run", "run.hgz"]);
});

test("an attempt that ends while its run is packed is not in the pack's record, since its calls are not", async () => {
  const dir = scratch();
  const run = join(dir, "run");
  cpSync(STORED, run, { recursive: true });
  const packing = packRun(run, join(dir, "run.hgz"));
  appendFileSync(join(run, "attempts.jsonl"), readFileSync(join(run, "attempts.jsonl")));
  await packing;
  await unpackRun(join(dir, "run.hgz"), join(dir, "again"));
  expect(filesOf(join(dir, "again"))).toEqual(filesOf(STORED));
});

test("a pack that is cut, changed or made to reach out is refused, and leaves nothing", async () => {
  const dir = scratch();
  const file = join(dir, "run.hgz");
  await packRun(STORED, file);
  const whole = readFileSync(file);
  const made = (entry) => gzipSync(brotliCompressSync(Buffer.concat([...tarOf([entry])])));
  const flipped = (at) => whole.map((byte, index) => (index === at ? byte ^ 4 : byte));
  const places = fc.sample(fc.integer({ min: 20, max: statSync(file).size - 1 }), { seed: 1, numRuns: 15 });
  for (const bytes of [
    ...places.flatMap((at) => [whole.subarray(0, at), flipped(at)]),
    Buffer.from("no pack"),
    made({ type: "link", path: "trials", target: "x" }),
    made({ type: "file", path: "../../out", mode: 0o644, content: Buffer.from("x") }),
    made({ type: "file", path: "run.json", mode: 0o644, content: Buffer.from("{}") }),
  ]) {
    writeFileSync(file, bytes);
    await expect(unpackRun(file, join(dir, "again"))).rejects.toThrow(`${file}: `);
    expect(readdirSync(dir)).toEqual(["run.hgz"]);
  }
});

test("a stored pack of each format opens", async () => {
  const dir = join(scratch(), "run");
  await unpackRun(`${STORED}.hgz`, dir);
  expect(filesOf(dir)).toEqual(filesOf(STORED));
});

test("any JSON is unescaped, and any bytes come back as they were or are left alone", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\\n\x01\x02n题') });
  const property = fc.property(text, (any) => {
    const [raw, json] = [Buffer.from(any), Buffer.from(JSON.stringify([JSON.stringify(any), any]))];
    expect(escaped(unescaped(json))).toEqual(json);
    expect(unescaped(json).includes(JSON.stringify(any))).toBe(true);
    expect(unescaped(raw) ? escaped(unescaped(raw)) : raw).toEqual(raw);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("Ctrl-C leaves no part of a pack", async () => {
  const dir = scratch();
  cpSync(STORED, join(dir, "run"), { recursive: true });
  writeFileSync(join(dir, "run/large"), randomBytes(2 ** 24).toString("base64"));
  const packing = harnessgrid(["pack", "run"], { cwd: dir });
  await vi.waitUntil(() => readdirSync(dir).length > 1, { timeout: 30_000 });
  packing.kill("SIGINT");
  expect((await packing).exitCode).toBe(130);
  expect(readdirSync(dir)).toEqual(["run"]);
});
