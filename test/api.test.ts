import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratch } from "./support/cli.ts";
import { project, scriptedModel, task } from "./support/grids.ts";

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

test.each([
  ["a refused key", { status: 401 }, {}, /^The run stopped\. .*401/m],
  ["a spent budget", { text: "Done." }, { budget: "0.000001 USD" }, /^The run stopped\. The budget is spent\.$/m],
])("`run` notes that %s stopped it", async (_, reply, settings, note) => {
  const model = await scriptedModel(() => reply);
  const { dir } = project({ models: [model.spec], repeats: 3, ...settings });
  const code = `import { run } from "${pathToFileURL("dist/index.js")}";
    await run("grid.yaml", { output: "run", onNote: console.log });`;
  const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", code], { cwd: dir });
  expect(stdout).toMatch(note);
});
