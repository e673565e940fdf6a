import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { embedTrajectories } from "../../dashboards/trajectory/embed.ts";
import { linesBetween } from "../../dashboards/trajectory/lines.ts";
import { dropsOf, withoutTotals } from "../../dashboards/trajectory/marks.ts";
import { RunningSteps } from "../../dashboards/trajectory/running-steps.ts";
import { SavedSteps } from "../../dashboards/trajectory/saved-steps.ts";
import { transcribe } from "../../gateway/transcript.ts";
import { numbered } from "../../results/transcript.ts";
import { bash, rig, user } from "../gateway/rig.ts";
import { scratch } from "../support/cli.ts";
import { attempt, writeRun } from "../support/runs.ts";
import { jsonl, writeAttempt } from "./viewer.ts";

test("every step of a transcript is found by its number, however long its lines and whatever ends them", async () => {
  const file = join(scratch(), "transcript.jsonl");
  const long = fc.integer({ min: 50_000, max: 100_000 }).map((count) => "步骤".repeat(count));
  const text = fc.oneof(
    { arbitrary: fc.constantFrom("", '\n{"step":1,', 'step":99'), weight: 12 },
    { arbitrary: long, weight: 1 },
  );
  const property = fc.property(
    fc.array(text),
    fc.constantFrom("\n", "\r\n", "\n\n"),
    fc.constantFrom("", '{"step":999,"ro'),
    (texts, end, torn) => {
      const steps = numbered(texts.map((it) => ({ role: "user", text: it })));
      const content = steps.map((step) => JSON.stringify(step) + end).join("");
      writeFileSync(file, content + torn);
      const lines = Array.from(linesBetween(file, 0, Buffer.byteLength(content)), ({ bytes }) => JSON.parse(bytes));
      expect(lines).toEqual(steps);
      const reader = new SavedSteps(file);
      expect(reader.total).toBe(steps.length);
      for (let number = 1; number <= steps.length + 1; number++) {
        const [found] = reader.steps(number);
        expect(found).toEqual(steps[number - 1]);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a trajectory that is read as it grows, cut anywhere, gives the steps of its transcript", async () => {
  const { open } = await rig(({ tools, messages }) =>
    tools.length > 0 ? bash(`echo ${messages.length}`) : { text: "题" },
  );
  const rows = [];
  const { session, turn, ask, trajectoryPath } = open({ onRequest: (row) => rows.push(row) });
  const messages = [user("go")];
  for (let count = 0; count < 5; count++) {
    await turn(messages, {}, () => `结果 ${count}`);
    if (count === 1) await ask({ messages: [user("A title")] });
  }
  await session.close();
  const expected = JSON.parse(JSON.stringify(await transcribe(trajectoryPath, rows)));
  expect(expected[1]).toMatchObject({ calls: [{ result: "结果 0" }], output_tokens: expect.any(Number) });

  const whole = readFileSync(trajectoryPath);
  const dir = scratch({ requests: jsonl([...rows, { ...rows.at(-1), attempt: 9, output_tokens: 1e6 }]) });
  const property = fc.property(fc.array(fc.nat(whole.length)), (cuts) => {
    const file = join(dir, "trajectory");
    writeFileSync(file, "");
    const reader = new RunningSteps(file, join(dir, "requests"), rows[0]);
    let written = 0;
    for (const cut of [...cuts.sort((a, b) => a - b), whole.length]) {
      appendFileSync(file, whole.subarray(written, cut));
      written = cut;
      reader.advance(0);
    }
    expect(reader.readAll()).toEqual({ steps: expected, fault: undefined });
    expect(reader.outline(0).marks.map(({ step }) => step)).toEqual([2, 3, 5, 6, 7, 8]);
    reader.close();
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a fall in context is a compaction, and a fall in cache reads alone is a cache break", () => {
  const counts = [
    [1000, 0, 9000],
    [100, 9000, 1000],
    [50, 0, 0, "a title"],
    [11_000, 0, 0],
    [null, null, null],
    [500, 11_000, 0],
    [400, 10_000, 0],
    [2000, 1000, 0],
    [3500, null, null],
  ];
  const marks = counts.map(([input_tokens, cache_read_tokens, cache_write_tokens, side], index) => ({
    ...{ step: index + 1, input_tokens, cache_read_tokens, cache_write_tokens, side },
  }));
  expect(dropsOf(marks)).toEqual([
    { kind: "cache break", step: 4, before: 10_000, after: 0 },
    { kind: "compaction", step: 8, before: 10_400, after: 3000 },
  ]);
});

test("the totals that an import puts on its last steps are no context, and make no compaction", () => {
  const marksOf = (counts) => counts.map((input_tokens, index) => ({ step: index + 1, input_tokens }));
  const [sparse, split] = [
    [...Array(39).fill(null), 169_939, 50_068],
    [900, null, null, 100, null, null],
  ].map(marksOf);
  expect(withoutTotals(sparse).filter((mark) => mark.input_tokens)).toEqual([]);
  expect(dropsOf(withoutTotals(split))).toEqual([{ kind: "compaction", step: 4, before: 900, after: 100 }]);
});

test("a report keeps within its limit, failed trials first and the cells in turn", async () => {
  const attempts = ["passed", "error", "failed"].flatMap((status) =>
    ["a", "b"].flatMap((model) => [1, 2, 3].map((number) => attempt({ status, model, task: `${status}${number}` }))),
  );
  const dir = await writeRun({ attempts });
  // Each is a block of 600 kB, since random text does not compress.
  for (const it of attempts) writeAttempt(dir, it, [{ role: "user", text: randomBytes(450_000).toString("base64") }]);
  const { markup, kept, leftOut } = await embedTrajectories([dir], 2.6e6);
  expect([kept, leftOut, markup.length < 2.6e6]).toEqual([4, 14, true]);
  const index = JSON.parse(gunzipSync(Buffer.from(/index">([^<]+)/.exec(markup)[1], "base64")));
  const names = Object.keys(index.trials).map((key) => /run\/(\w)__.*__(\w+)__/.exec(key).slice(1).join(" "));
  expect(names).toEqual(["a failed1", "b failed1", "a failed2", "b failed2"]);
});
