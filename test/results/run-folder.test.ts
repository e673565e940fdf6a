import { once } from "node:events";
import { appendFileSync, cpSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { execa } from "execa";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readAttempts, readManifest, readRequests } from "../../results/run-folder.ts";
import { RunWriter } from "../../results/run-writer.ts";
import { InputError } from "../../support/errors.ts";
import { scratch } from "../support/cli.ts";
import { attempt, manifestOf, request, writeRun } from "../support/runs.ts";

/** A script that has `writer` open on the folder named by its argument. */
function writerScript(body) {
  const outfile = join(scratch(), "writer.mjs");
  symlinkSync(resolve("node_modules"), join(outfile, "../node_modules"));
  const contents = `import { RunWriter } from "./results/run-writer.ts";
    const writer = await RunWriter.open(process.argv[2]); ${body}`;
  const stdin = { contents, resolveDir: resolve(".") };
  buildSync({ stdin, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
  return outfile;
}

test("a new folder has no manifest, and a resumed one has what was saved", async () => {
  const dir = join(scratch(), "a", "run");
  (await RunWriter.open(dir)).close();
  const first = await RunWriter.open(dir);
  expect(first.manifest).toBeUndefined();
  first.saveManifest(manifestOf([attempt()]));
  expect(first.attemptDir("t", 2)).toBe(join(dir, "trials/t/2"));
  expect(() => first.attemptDir("../t", 1)).toThrow("not a file name");
  first.close();
  expect(() => first.appendAttempt(attempt())).toThrow("closed");
  const second = await RunWriter.open(dir);
  expect(second.manifest).toEqual(manifestOf([attempt()]));
  second.close();
});

test.each([
  [{ "requests.jsonl": "mine" }, "not empty and is not a run"],
  [{ "run.json": '{"name": "of another tool"}' }, "not one that harnessgrid wrote"],
  [{ "run.json": "{" }, "cannot be read"],
  [{ "run.json": '{"format": 99}' }, "Upgrade harnessgrid"],
])("refuses %j and leaves it as it was", async (files, message) => {
  const dir = scratch(files);
  await expect(RunWriter.open(dir)).rejects.toThrow(message);
  expect(() => readManifest(dir)).toThrow(InputError);
  expect(readdirSync(dir)).toEqual(Object.keys(files));
});

test("refuses a file", async () => {
  await expect(RunWriter.open(join(scratch({ run: "" }), "run"))).rejects.toThrow("it is a file");
});

test("refuses a second writer while the first lives, wherever the folder moves, and takes over once it is killed", async () => {
  const dir = await writeRun();
  const first = execa(process.execPath, [writerScript("console.log('open'); process.stdin.resume();"), dir], {
    reject: false,
  });
  onTestFinished(() => void first.kill("SIGKILL"));
  await once(first.stdout, "data");
  await expect(RunWriter.open(dir)).rejects.toThrow("another harnessgrid is writing");
  renameSync(dir, `${dir}-moved`);
  await expect(RunWriter.open(`${dir}-moved`)).rejects.toThrow("another harnessgrid is writing");
  cpSync(`${dir}-moved`, `${dir}-copy`, { recursive: true });
  (await RunWriter.open(`${dir}-copy`)).close();
  first.kill("SIGKILL");
  await first;
  (await RunWriter.open(`${dir}-moved`)).close();
});

test("a file cut at any byte keeps its whole records and takes new ones", async () => {
  const rows = [attempt({ detail: "汉字 🙂\n" }), attempt({ task: "u" })];
  const dir = await writeRun({ attempts: rows });
  const file = join(dir, "attempts.jsonl");
  const bytes = readFileSync(file);
  const ends = [bytes.indexOf("\n"), bytes.length - 1];
  const cutAt = async (cut) => {
    writeFileSync(file, bytes.subarray(0, cut));
    const kept = rows.filter((_, index) => ends[index] <= cut);
    expect([...readAttempts(dir)]).toEqual(kept);
    const writer = await RunWriter.open(dir);
    writer.appendAttempt(attempt({ task: "v" }));
    writer.close();
    expect([...readAttempts(dir)]).toEqual([...kept, attempt({ task: "v" })]);
  };
  await fc.assert(fc.asyncProperty(fc.nat(bytes.length), cutAt), { seed: 1, examples: ends.map((end) => [end]) });
});

test("a write that the disk takes only in part leaves no damage", async () => {
  const dir = await writeRun();
  const script = writerScript(`
    try { writer.appendAttempt(${JSON.stringify(attempt({ detail: "x".repeat(9000) }))}); }
    catch (error) { console.log(error.code); }
    writer.appendAttempt(${JSON.stringify(attempt())});`);
  const { stdout } = await execa("bash", ["-c", 'ulimit -f 4; exec "$@"', "-", process.execPath, script, dir]);
  expect(stdout).toBe("EFBIG");
  expect([...readAttempts(dir)]).toEqual([attempt()]);
});

test("lines longer than a read are whole", async () => {
  const rows = [attempt({ detail: "汉".repeat(1_000_000) }), attempt({ task: "u" })];
  const dir = await writeRun({ attempts: rows });
  appendFileSync(join(dir, "attempts.jsonl"), `{"trial":"${"x".repeat(3_000_000)}`);
  expect([...readAttempts(dir)]).toEqual(rows);
});

test.each(['{"trial": "t", "att', "null", "{}"])("the damaged line %s is an error with its place", async (text) => {
  const dir = await writeRun({ attempts: [attempt()] });
  for (const log of ["attempts", "requests"]) appendFileSync(join(dir, `${log}.jsonl`), `\n${text}\n`);
  expect(() => [...readAttempts(dir)]).toThrow("attempts.jsonl:3: this line is damaged");
  expect(() => [...readRequests(dir)]).toThrow("requests.jsonl:3: this line is damaged");
});

test("the latest line of a request stands for it", async () => {
  const sent = { ended_at: null, complete: false, cost: null };
  const [one, retry] = [attempt(), attempt({ attempt: 2 })];
  const latest = [request(one, { request: 2, ...sent }), request(retry), request(one)];
  const dir = await writeRun({ requests: [request(one, sent), request(one, { complete: false }), ...latest] });
  expect([...readRequests(dir)]).toEqual(latest);
});
