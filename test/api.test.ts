import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratch } from "./support/cli.ts";
import { task } from "./support/grids.ts";

test("the example in docs/api.md compiles against the package's types, and runs", async () => {
  const example = /```ts\n(.*?)```/s.exec(readFileSync("docs/api.md", "utf8"))[1];
  const code = `${example.replace('["starter"]', '["tasks"], sandbox: "local"')}console.log(comparison.by);\n`;
  const misuse = '// @ts-expect-error\nawait compare("x", { by: "colour" });\n// @ts-expect-error\ntrials[0]?.nothing;';
  const cwd = scratch({ ...task("one"), "use.mjs": code, "use.mts": code + misuse });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/harnessgrid"));

  const { stdout, stderr } = await execa(process.execPath, ["use.mjs"], { cwd });
  expect({ stdout, stderr }).toEqual({ stdout: "1 of 2 passed\none wrong-answer 0\nharness", stderr: "" });

  const tsc = resolve("node_modules/.bin/tsc");
  await execa(process.execPath, ["build/types.mjs"], { preferLocal: true });
  await execa(tsc, ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "use.mts"], { cwd });
});
