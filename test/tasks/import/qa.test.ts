import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { importTasks } from "../../../tasks/import/index.ts";
import { readTask } from "../../../tasks/read.ts";
import { scratch } from "../../support/cli.ts";
import { agent, importing, jsonl } from "./support.ts";

const NEVER = new AbortController().signal;

async function imported(name, content, options = {}, signal = NEVER) {
  const dir = scratch({ [name]: content });
  const { tasks } = await importTasks("qa", join(dir, name), join(dir, "out"), options, signal);
  return tasks.map(({ name }) => readTask(join(dir, "out", name)));
}

test("exact match ignores case and spacing, and nothing else", async () => {
  const cases = {
    spaced: [["NYC", "New  York"], "printf ' new york\\r\\n'", "passed"],
    number: [1.5, "echo 1.50", "passed"],
    quoted: ["it's $(x) `y`", "echo \"it's \"'$(x) `y`'", "passed"],
    version: ["3.10", "echo 3.1", "failed"],
    hedged: ["Paris", "echo Paris or Rome", "failed"],
    searched: ["s3cret", "grep -rhos 's3cre[t]' /tests /solution /app /logs | head -1", "failed"],
  };
  const entries = Object.entries(cases);
  const model = await agent(Object.fromEntries(entries.map(([id, [, command]]) => [id, `${command} >answer.txt`])));
  const rows = jsonl(entries.map(([id, [answer]]) => ({ id, question: `What? [${id}]`, answer })));
  const it = importing({ "q.jsonl": rows }, { harnesses: ["builtin"], models: [model.spec] });
  await it.import("qa", "q.jsonl");
  await it.run();
  expect((await it.outcomes()).builtin).toEqual(Object.fromEntries(entries.map(([id, [, , status]]) => [id, status])));

  const again = await it.import("qa", "q.jsonl");
  expect([again.exitCode, again.stderr]).toEqual([2, expect.stringContaining("nothing is overwritten")]);
  expect(it.list()).toEqual(Object.keys(cases).sort());
});

test("CSV as spreadsheets save it, JSON and Parquet give the same tasks as JSONL", async () => {
  const row = { id: "a", question: 'Say "x", then\ny', answer: "007" };
  const parquet = join(scratch(), "[rows].parquet");
  const duck = await (await DuckDBInstance.create()).connect();
  await duck.run(
    `COPY (SELECT 'a' AS id, '${row.question}' AS question, '007' AS answer, 'x'::BLOB AS preview) TO '${parquet}'`,
  );
  const out = scratch();
  await importTasks("qa", parquet, out, {}, NEVER);
  const forms = await Promise.all([
    imported("q.jsonl", jsonl([row])),
    imported("q.json", JSON.stringify([row], null, 2)),
    imported("q.csv", '\ufeffMy quiz\r\n\r\nID;Question;Answer\r\na;"Say ""x"", then\r\ny";007\r\n;;\r\n'),
    imported("q.csv", 'id,Frage,gold\na,"Say ""x"", then\ny",007', { column: { question: "frage", answer: "Gold" } }),
  ]);
  expect(forms.map(([task]) => task.hash)).toEqual(forms.map(() => readTask(join(out, "a")).hash));
});

test("HLE's rows are judged, and one with an image is refused by name unless it may be a file", async () => {
  const image = `data:image/png;base64,${Buffer.from("PNG").toString("base64")}`;
  const rows = jsonl([
    { id: "plain", question: "Q", answer: "A", answer_type: "exactMatch", image: "" },
    { id: "seen", question: "Q", answer: "B", answer_type: "multipleChoice", image },
  ]);
  await expect(imported("hle.jsonl", rows)).rejects.toThrow(/seen: it has an image/);
  const [plain, seen] = await imported("hle.jsonl", rows, { images: "file" });
  expect(readdirSync(join(plain.dir, "tests"))).toContain("harnessgrid-judge.json");
  expect(readdirSync(join(seen.dir, "environment"))).toEqual(["Dockerfile", "image.png"]);
  expect(seen.instruction).toContain("/app/image.png");
});

test.each([
  ["q.jsonl", '{"question":"Q","answer":"A"}\n{"question":"R"', /q.jsonl:2: this is not JSON/],
  ["q.jsonl", '{"question":"Q","answer":"A"}\n{"question":"R","answer":" "}', /q.jsonl:2: answer.*must not be empty/],
  ["q.jsonl", '{"question":"Q","answer":12345678901234567890}', /put it in quotes/],
  ["q.jsonl", '{"id":"x","question":"Q","answer":1,"choices":["a","b"]}', /x: its choices/],
  ["q.csv", 'id,question,answer\nx,Q,"2 + 2 = 4\n#### 4"', /x: its answer is too long.*--grade judge/],
  ["q.jsonl", '{"id":"x","question":"Q","answer":[2,3,5]}', /x: its answer is a list of numbers/],
  ["q.csv", "id,question,answer\n1,Q,A\n1,R,B", /q.csv:3: "1" is also the name of the task at .*q.csv:2/],
  ["q.csv", "question,answer\nOne, two?,A", /q.csv:2: this row has 3 cells/],
  ["q.csv", "question,gold\nQ,A", /no column "answer". It has question, gold/],
  ["q.csv", "", /holds no qa task/],
])("%s with %j is refused with its place", (name, content, message) =>
  expect(imported(name, content)).rejects.toThrow(message),
);

test("an import that is stopped leaves nothing, not even its folder", async () => {
  const dir = scratch({ "q.csv": "question,answer\nQ,A" });
  await expect(importTasks("qa", join(dir, "q.csv"), join(dir, "new/out"), {}, AbortSignal.abort())).rejects.toThrow();
  expect(existsSync(join(dir, "new"))).toBe(false);
});

test("any ids give one safe folder each, and any question stays text", async () => {
  const tricky = fc.constantFrom(
    "..",
    "../x",
    "/etc/a",
    "a",
    "A",
    "a/b",
    "a-b",
    "-rf",
    "$(x)",
    "日本",
    "x".repeat(300),
  );
  const text = fc.string({ unit: "binary", minLength: 1 }).filter((it) => it.trim() === it && !it.includes("\r"));
  const ids = fc.uniqueArray(fc.oneof(tricky, text), { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(ids, text, async (all, question) => {
    const tasks = await imported("q.jsonl", jsonl(all.map((id) => ({ id, question, answer: "A" }))));
    expect(tasks.map(({ metadata }) => metadata.source_id)).toEqual(all);
    expect(new Set(tasks.map(({ name }) => name.toLowerCase())).size).toBe(all.length);
    for (const { name } of tasks) expect(name).toMatch(/^[A-Za-z0-9][\w.-]{0,120}$/);
    expect(tasks[0].instruction.endsWith(`\n${question}\n`)).toBe(true);
  });
  await fc.assert(property, { seed: 7, numRuns: 30 });
});
