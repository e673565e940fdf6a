import { hash } from "node:crypto";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTaskFiles } from "../../tasks/files.ts";
import { hashTree, listTree } from "../../tasks/tree.ts";
import { scratch } from "../support/cli.ts";
import { taskFiles, taskIn } from "./task-folder.ts";

function entriesOf(dir, folder = "tests") {
  return Object.fromEntries(readTaskFiles(taskIn(dir), folder, "/in").map((entry) => [entry.path, entry]));
}

test("any user can read the files and run the entry script, whatever the umask was", () => {
  const dir = scratch(taskFiles({ "tests/data/a.txt": "a", "tests/tool": "b" }));
  for (const [path, mode] of Object.entries({ "test.sh": 0o600, data: 0o700, "data/a.txt": 0o600, tool: 0o700 })) {
    chmodSync(join(dir, "tests", path), mode);
  }
  expect(entriesOf(dir)).toMatchObject({
    "/in/test.sh": { mode: 0o755 },
    "/in/data": { mode: 0o755 },
    "/in/data/a.txt": { mode: 0o644 },
    "/in/tool": { mode: 0o755 },
  });
  expect(entriesOf(dir, "solution")["/in/solve.sh"].mode).toBe(0o755);
});

test.each([
  ["test.sh", "\uFEFF#!/bin/bash\r\necho é\r\n", "#!/bin/bash\necho é\n"],
  ["lib.sh", "x=1\r\ny=2\r\n", "x=1\ny=2\n"],
  ["check", "\uFEFF#!/usr/bin/env python3\nprint()\n", "#!/usr/bin/env python3\nprint()\n"],
  ["here.sh", "cat <<EOF\nGET /\r\nEOF\n", "cat <<EOF\nGET /\r\nEOF\n"],
  ["archive.sh", "#!/bin/sh\r\n\0\r\n", "#!/bin/sh\r\n\0\r\n"],
  ["expected.csv", "\uFEFFa,b\r\n1,2\r\n", "\uFEFFa,b\r\n1,2\r\n"],
])("scripts are cleaned and data is not: %s", (name, saved, uploaded) => {
  const dir = scratch(taskFiles({ [`tests/${name}`]: saved }));
  expect(entriesOf(dir)[`/in/${name}`].content).toEqual(Buffer.from(uploaded));
});

test("links stay links, and an entry script behind one can run", () => {
  const secret = join(scratch({ key: "secret" }), "key");
  const dir = scratch(taskFiles({ "tests/test.sh": undefined, "tests/real.sh": "true" }));
  symlinkSync(secret, join(dir, "tests/key"));
  symlinkSync("real.sh", join(dir, "tests/test.sh"));
  expect(entriesOf(dir)).toMatchObject({
    "/in/key": { type: "link", target: secret },
    "/in/test.sh": { type: "link", target: "real.sh" },
    "/in/real.sh": { mode: 0o755 },
  });
});

test(".harborignore keeps files out of the tests, by git's rules", () => {
  const files = { ".harborignore": "\ufeff*.log\r\ncache/\r\n", "tests/sub/.harborignore": "!kept.log" };
  for (const path of ["a.log", "cache/x", "sub/kept.log", "sub/b.log"]) files[`tests/${path}`] = "";
  expect(Object.keys(entriesOf(scratch(taskFiles(files))))).toEqual([
    "/in",
    "/in/sub",
    "/in/sub/kept.log",
    "/in/test.sh",
  ]);
});

test("a link that leaves its folder by way of another link is refused by name", () => {
  const dir = scratch(taskFiles());
  symlinkSync(".", join(dir, "tests/here"));
  symlinkSync("here/../solution/solve.sh", join(dir, "tests/out"));
  expect(taskIn(dir).unsupported).toEqual(["a link out of its folder (tests/out)"]);
});

test.each([0, 2 ** 20 - 1, 2 ** 20, 2 ** 21 + 1])("a hash covers all of a file of %i bytes", (size) => {
  const content = "abc".repeat(size).slice(0, size);
  const line = JSON.stringify([{ path: "a", type: "file", executable: false }, hash("sha256", content)]);
  expect(hashTree(listTree(scratch({ a: content })))).toBe(hash("sha256", line));
});
