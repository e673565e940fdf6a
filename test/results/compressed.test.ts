import { randomBytes } from "node:crypto";
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { brotliCompressSync, brotliDecompressSync, gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { attemptFiles } from "../../dashboards/trajectory/attempt-folder.ts";
import { embedTrajectories } from "../../dashboards/trajectory/embed.ts";
import { evidenceOf } from "../../dashboards/trajectory/evidence.ts";
import { Database } from "../../results/database.ts";
import { attemptPath } from "../../results/run-folder.ts";
import { slice } from "../../results/stored/bytes.ts";
import { compressFile } from "../../results/stored/compress.ts";
import { Compressor } from "../../results/stored/compressor.ts";
import { fromConversation, toConversation } from "../../results/stored/conversation.ts";
import { readStored, withStored } from "../../results/stored/open.ts";
import { readTrajectory } from "../../results/trajectory.ts";
import { expandRun, harnessgrid, scratch, sql, storedText, writeFiles } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";
import { attempt, writeRun } from "../support/runs.ts";

const GO_ON = new AbortController().signal;
const TOTALS = `SELECT count(*) AS requests, sum(cost) AS bill,
  (SELECT count(*) FROM tool_calls WHERE name = 'bash') AS calls FROM requests`;
const totals = (dir) => Database.over([dir], async (database) => (await database.rows(TOTALS))[0]);

function storedRun() {
  const dir = join(scratch(), "run");
  cpSync(join(import.meta.dirname, "formats/1"), dir, { recursive: true });
  const [trial] = readdirSync(join(dir, "trials"));
  return { dir, trial, folder: attemptPath(dir, trial, 1) };
}

test("a finished run holds a tool's output once, gives every request back, and takes more trials", async () => {
  const noise = bash('for i in {1..300}; do echo "\\"$(head -c 30 /dev/urandom | base64)\\"\\题"; done');
  const model = await scriptedModel(turns(noise, noise, bash("touch /app/done")));
  const grid = project({ models: [model.spec] }, task("one"));
  await grid.run();
  const folder = attemptPath(grid.runDir, readdirSync(join(grid.runDir, "trials"))[0], 1);
  const records = (dir) => readdirSync(dir).filter((name) => /jsonl|\.br/.test(name));
  expect([records(grid.runDir), records(folder)]).toEqual([
    ["attempts.jsonl", "requests.jsonl.gz"],
    ["conversation.br"],
  ]);
  expect(readFileSync(join(folder, "conversation.br")).length).toBeLessThan(2 * 300 * 30 * 1.3);
  const sent = [...readTrajectory(join(folder, "trajectory.jsonl"))].map(({ sent }) => JSON.parse(sent.body));
  expect(sent.map(({ messages }) => messages.filter(({ role }) => role === "tool").length)).toEqual([0, 1, 2, 3]);

  const before = gunzipSync(readFileSync(join(grid.runDir, "requests.jsonl.gz"))).toString();
  const printed = await harnessgrid(["cat", join(grid.runDir, "requests.jsonl.gz"), join(folder, "transcript.jsonl")]);
  expect(printed.stdout.trimEnd()).toBe((before + storedText(join(folder, "transcript.jsonl"))).trimEnd());

  // As a runner that was killed before it could compress leaves them.
  expandRun(folder);
  await grid.run(["-k", "2"]);
  expect(records(folder)).toEqual(["conversation.br"]);
  expect(storedText(join(grid.runDir, "requests.jsonl")).startsWith(before)).toBe(true);
  expect(await totals(grid.runDir)).toMatchObject({ requests: 8, calls: 6 });
});

test("any conversation comes back byte for byte, or is left as it is", async () => {
  const bytes = fc.array(fc.constantFrom(0x22, 0x5c, 0x5c, 0x0a, 0x6e, 0xff, 0)).map((it) => Buffer.from(it));
  const roundTrip = async (transcript, trajectory) => {
    const back = fromConversation(await toConversation(transcript, trajectory, true), "file");
    expect([back.transcript, back.trajectory()]).toEqual([transcript, trajectory]);
  };
  await fc.assert(fc.asyncProperty(bytes, bytes, roundTrip), { seed: 1 });
  for (const byte of [1, 2]) expect(await toConversation(Buffer.from("a"), Buffer.of(byte), true)).toBeUndefined();
});

test.each([2 ** 20, 2 ** 21 + 5])("a log of %d bytes is ordinary gzip, and reads from any offset", async (size) => {
  const [path, content] = [join(scratch(), "agent.log"), randomBytes(size)];
  writeFileSync(path, content);
  await compressFile(path, 0, GO_ON);
  expect([existsSync(path), gunzipSync(readFileSync(`${path}.gz`)).equals(content)]).toEqual([false, true]);
  const nearEdge = fc
    .tuple(fc.nat(2), fc.integer({ min: -9, max: 9 }))
    .map(([at, by]) => Math.max(0, at * 2 ** 20 + by));
  withStored(path, (stored) => {
    const same = (a, b) =>
      slice(stored, Math.min(a, b), Math.max(a, b)).equals(content.subarray(Math.min(a, b), Math.max(a, b)));
    fc.assert(fc.property(nearEdge, nearEdge, same), { seed: 1, numRuns: 40 });
  });
});

test("a compressed file that is cut or changed is refused by name, and never read as less", () => {
  const { dir, folder } = storedRun();
  const pairs = [
    [join(dir, "requests.jsonl"), join(dir, "requests.jsonl.gz")],
    [join(folder, "trajectory.jsonl"), join(folder, "conversation.br")],
  ];
  for (const [path, file] of pairs) {
    const [content, whole] = [readStored(path), readFileSync(file)];
    const isSafe = (at, isCut) => {
      rmSync(file);
      writeFileSync(file, isCut ? whole.subarray(0, at) : whole.map((byte, index) => (index === at ? byte ^ 4 : byte)));
      try {
        return readStored(path).equals(content);
      } catch (error) {
        return error.message.startsWith(`${file}: is `);
      }
    };
    fc.assert(fc.property(fc.nat(whole.length - 1), fc.boolean(), isSafe), { seed: 1 });
  }
  writeFileSync(pairs[0][1], gzipSync("{}\n"));
  expect(() => readStored(pairs[0][0])).toThrow("If gunzip can expand it, do that.");
});

test("a conversation's checksum covers where its transcript ends", async () => {
  const whole = brotliDecompressSync(await toConversation(Buffer.from("a\nb\nc\n"), Buffer.from("d\n"), true));
  const changed = brotliCompressSync(whole.toString().replace("\n6\n", "\n4\n"));
  expect(() => fromConversation(changed, "file")).toThrow("file: is damaged: it fails its checksum.");
});

test("a log that is cut between two blocks is refused", async () => {
  const path = join(scratch(), "requests.jsonl");
  writeFileSync(path, "{ }\n".repeat(2 ** 18 + 1));
  await compressFile(path, 0, GO_ON);
  truncateSync(`${path}.gz`, readFileSync(`${path}.gz`).readUInt32LE(16));
  expect(() => readStored(path)).toThrow(`${path}.gz: is damaged: it is cut short.`);
});

test("a script writes its files once, whatever it reads after, and answers with its last statement", async () => {
  const [{ dir }, out] = [storedRun(), scratch()];
  const script = `COPY attempts TO '${out}' (FORMAT parquet, PARTITION_BY run, APPEND); SELECT 1; ${TOTALS}`;
  expect(await sql(script, dir)).toEqual([{ requests: 5, bill: "0.0111", calls: 2 }]);
  expect(readdirSync(join(out, "run=run"))).toHaveLength(1);
});

test("a finished run that is copied over an earlier copy of itself reads as finished", async () => {
  const { dir, folder } = storedRun();
  const whole = await totals(dir);
  expect(whole).toEqual({ requests: 5, bill: "0.0111", calls: 2 });
  for (const path of [join(dir, "requests.jsonl"), join(folder, "trajectory.jsonl")]) {
    const text = storedText(path);
    writeFileSync(path, text.slice(0, text.indexOf("\n") + 1));
    expect(storedText(path), basename(path)).toBe(text);
  }
  expect(await totals(dir)).toEqual(whole);
});

test("a query that has errors written as JSON still reads a compressed table", async () => {
  const query = "SET errors_as_json = true; SELECT count(*) AS n FROM requests";
  expect(await Database.over([storedRun().dir], (database) => database.rows(query))).toEqual([{ n: 5 }]);
});

test("a short log stays plain, and so does everything after Ctrl-C", async () => {
  const dir = scratch();
  const steps = JSON.stringify([{ name: "short" }, { name: "long" }]);
  writeFiles(dir, { "steps.json": steps, "steps/short/agent.log": "oops", "steps/long/agent.log": "x".repeat(5000) });
  for (const [signal, long] of [
    [AbortSignal.abort(), "agent.log"],
    [GO_ON, "agent.log.gz"],
  ]) {
    const compressor = new Compressor(signal);
    compressor.addAttempt(dir);
    await compressor.done;
    expect(["short", "long"].map((step) => readdirSync(join(dir, "steps", step)))).toEqual([["agent.log"], [long]]);
  }
});

test("only another attempt hurries a conversation's compression, and the request log does not", async () => {
  const sizeBefore = async (next) => {
    const [run, other] = [storedRun(), storedRun()];
    expandRun(run.dir);
    const compressor = new Compressor(GO_ON);
    compressor.addAttempt(run.folder);
    next(compressor, other);
    await compressor.done;
    return readFileSync(join(run.folder, "conversation.br")).length;
  };
  const alone = await sizeBefore(() => {});
  expect(await sizeBefore((compressor, { dir }) => compressor.addLog(join(dir, "requests.jsonl")))).toBe(alone);
  expect(await sizeBefore((compressor, { folder }) => compressor.addAttempt(folder))).toBeGreaterThan(alone);
});

test("the dashboards follow no link to either form, and a report outlives a damaged conversation", async () => {
  const { dir, trial, folder } = storedRun();
  symlinkSync(join(dir, "run.json"), join(folder, "transcript.jsonl"));
  symlinkSync(join(dir, "requests.jsonl.gz"), join(folder, "agent.log.gz"));
  const names = [...attemptFiles(dir, trial, 1).keys()];
  expect(names.filter((name) => /jsonl|log/.test(name))).toEqual(["trajectory.jsonl"]);
  rmSync(join(folder, "transcript.jsonl"));
  writeFileSync(join(folder, "conversation.br"), "damaged");
  expect(await embedTrajectories([dir])).toMatchObject({ kept: 3, leftOut: 0 });
  await expect(totals(dir)).rejects.toThrow(`${join(folder, "conversation.br")}: is damaged`);
});

test("a verifier's files are shown as they are, whatever their names", () => {
  const { dir, trial, folder } = storedRun();
  const files = { "agent.log": "one", "agent.log.gz": "two", "conversation.br": "three" };
  writeFiles(join(folder, "verifier"), files);
  const { verifier } = evidenceOf({}, attemptFiles(dir, trial, 1), 100);
  expect(Object.fromEntries(verifier.map(({ name, text }) => [basename(name), text]))).toMatchObject(files);
});

test("tool_calls leaves out a reply that never arrived, and its cache sees a transcript that comes or changes", async () => {
  const [first, second] = [attempt(), attempt({ task: "other" })];
  const reply = (result, error) => ({
    role: "agent",
    text: "",
    error,
    calls: [{ id: "c", name: "bash", arguments: "{}", result }],
  });
  const dir = await writeRun({
    attempts: [first, second],
    steps: [reply("x".repeat(40_000_000)), reply(null, "Cut.")],
  });
  const lengths = () => Database.over([dir], (database) => database.rows("SELECT length(result) AS n FROM tool_calls"));
  expect(await lengths()).toEqual([{ n: 40_000_000 }]);
  expect(readdirSync(join(dir, ".tool_calls-cache"))).toHaveLength(1);
  expect(await lengths()).toEqual([{ n: 40_000_000 }]);
  writeFiles(attemptPath(dir, second.trial, 1), { "transcript.jsonl": JSON.stringify(reply("y")) });
  expect(await lengths()).toEqual([{ n: 40_000_000 }, { n: 1 }]);
  writeFiles(attemptPath(dir, first.trial, 1), { "transcript.jsonl": JSON.stringify(reply("[hidden]")) });
  expect(await lengths()).toEqual([{ n: 8 }, { n: 1 }]);
});
