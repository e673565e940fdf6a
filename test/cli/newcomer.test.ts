import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { COMMANDS } from "../../cli/commands/index.ts";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { project, scriptedModel } from "../support/grids.ts";

const fits = (name, value) =>
  z.fromJSONSchema(JSON.parse(readFileSync(`dist/schemas/${name}.json`, "utf8"))).safeParse(value).success;

test("init writes a grid that runs, whose comments are a grid too, and overwrites nothing", async () => {
  const cwd = scratch();
  await harnessgrid(["init"], { cwd });
  expect((await harnessgrid(["run", "grid.yaml", "-e", "local"], { cwd })).stdout).toContain(
    "10 of 10 trials graded, 5 passed",
  );
  expect(await harnessgrid(["init"], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: "error: grid.yaml is there already. Name another file.",
  });

  const text = readFileSync(join(cwd, "grid.yaml"), "utf8");
  expect(resolve(cwd, /\$schema=(.*)/.exec(text)[1])).toBe(resolve("dist/schemas/grid.json"));
  const real = text.replace("harnesses: [oracle, nop]", "").replace(/^# (?=\w+:( |$)| )/gm, "");
  writeFiles(cwd, { "real.yaml": real });
  expect((await harnessgrid(["plan", "real.yaml", "-e", "local"], { cwd })).stdout).toContain("8 cells × 5 tasks");
  expect([text, real].map((it) => fits("grid", parse(it)))).toEqual([true, true]);
});

test("the JSON Schemas take what harnessgrid takes, and flag a slip", () => {
  expect(fits("grid", { tasks: "starter", sandbox: "Docker", ablate: { base: "minimal", add: ["todo"] } })).toBe(true);
  expect(fits("grid", { tasks: "starter", repeat: 3 })).toBe(false);
  expect(
    fits("profile", { bundles: "planning", plugins: { web: false, shell: { timeout_sec: 5 }, "./x.ts": {} } }),
  ).toBe(true);
  expect(fits("profile", { plugins: { shell: { timeout: 5 } } })).toBe(false);
});

test("every --help has an example of its own command", () => {
  const program = new Command("harnessgrid");
  for (const register of COMMANDS) register(program);
  const withoutExample = (command, path) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const own = new RegExp(`Examples?:.*harnessgrid ${path}`, "s").test(help) ? [] : [path];
    return [...own, ...command.commands.flatMap((it) => withoutExample(it, `${path} ${it.name()}`))];
  };
  expect(program.commands.flatMap((it) => withoutExample(it, it.name()))).toEqual([]);
});

test("the installed command, not Node, reports a missing --env-file", async () => {
  const { bin } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await execa(resolve(bin.harnessgrid), ["init", "--env-file", "no such.env"], { reject: false })).toMatchObject(
    {
      exitCode: 2,
      stderr: "error: no such.env: cannot be read: there is no such file.",
    },
  );
});

test("--env-file gives a key, as Windows saves it too, and a variable that is set wins", async () => {
  const model = await scriptedModel(() => ({ text: "No." }), { api_key_env: "MY_KEY" });
  const grid = project({ models: [model.spec] });
  writeFiles(grid.dir, { ".env": '\ufeffexport MY_KEY="sk-from-file" # mine\r\nOTHER=1\r\n' });
  expect((await grid.run(["--env-file", ".env"], { MY_KEY: "" })).stderr).toContain("MY_KEY, which is empty");
  await grid.run(["--env-file", ".env"]);
  await grid.run(["--env-file", ".env", "-k", "2"], { MY_KEY: "sk-already-set" });
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer sk-from-file",
    "Bearer sk-already-set",
  ]);
});

test.each([
  ["run -c job.yaml", "'-c'. Name a grid file first"],
  ["run --dataset=terminal-bench@2.0", "'--dataset'. -p takes a suite's name"],
  ["run grid.yaml --dry-run", "'--dry-run'. `harnessgrid plan` shows"],
  ["run --api-key=sk-dummy", "'--api-key'. Give the model a base_url"],
  ["run --budgt 5", "'--budgt'\n(Did you mean --budget?)"],
  ["gate runs/both --baseline old", "'--baseline'. Name the run folders first"],
])("%s is told what to type", (typed, answer) => {
  let said = "";
  const program = new Command("harnessgrid").exitOverride().configureOutput({ writeErr: (text) => (said += text) });
  for (const register of COMMANDS) register(program);
  expect(() => program.parse(typed.split(" "), { from: "user" })).toThrow("unknown option");
  expect(said).toContain(`error: unknown option ${answer}`);
  expect(said).not.toContain("sk-dummy");
});
