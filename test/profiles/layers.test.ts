import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pluginChanges, withChanges } from "../../profiles/changes.ts";
import { loadProfile } from "../../profiles/load.ts";
import { recordOf } from "../../profiles/record.ts";
import { harnessgrid, scratch } from "../support/cli.ts";

const SKILL = "---\nname: pdf\ndescription: Reads PDFs.\n---\nText.\n";
const load = (text, files = {}) => loadProfile("./own.yaml", scratch({ "own.yaml": text, ...files }));
const hashOf = (...args) => recordOf(load(...args)).hash;

test("profiles show gives each value with the layer that set it, and no secret", async () => {
  const cwd = scratch({
    "team/base.yaml": `extends: minimal
bundles: [planning, ./tools.yaml]
effort: low
instructions: { file: notes.md }
skills: skills
mcp_servers:
  old: { command: old }
  docs: { type: http, url: "http://127.0.0.1:1/mcp?key=hunter2", headers: { Authorization: hunter2 } }`,
    "team/tools.yaml": "plugins: { shell: { timeout_sec: 5, max_timeout_sec: 9 }, ./mine.ts: { word: a } }",
    "team/mine.ts": "export default (): object => ({});",
    "team/notes.md": "\uFEFFOne.\r\n",
    "team/skills/any/SKILL.md": SKILL,
    "own.yaml": `extends: team/base.yaml
effort: HIGH
instructions: Two.
plugins: { Plan: false, shell: { timeout_sec: 7 }, mine: { word: b } }
mcp_servers: { old: null }`,
  });
  const { stdout } = await harnessgrid(["profiles", "show", "own.yaml", "--json"], { cwd });
  expect(stdout).not.toContain("hunter2");
  const { values, harnesses } = JSON.parse(stdout.replaceAll(`${cwd}/`, ""));
  expect(values.map(Object.values)).toEqual([
    ["base", "minimal", "profile minimal"],
    ["effort", "high", "own.yaml"],
    ["instructions", "One.\n\nTwo.", "team/base.yaml, own.yaml"],
    ["plugins.persistent-bash", true, "bundle terminal"],
    ["plugins.persistent-bash.timeout_sec", 300, "default"],
    ["plugins.str-replace-editor", true, "bundle terminal"],
    ["plugins.todo", true, "bundle planning"],
    ["plugins.shell", true, "team/tools.yaml"],
    ["plugins.shell.timeout_sec", 7, "own.yaml"],
    ["plugins.shell.max_timeout_sec", 9, "team/tools.yaml"],
    ["plugins.mine", true, "team/tools.yaml"],
    ["plugins.mine.word", "b", "own.yaml"],
    ["plugins.plan", false, "own.yaml"],
    ["skills.pdf", ["SKILL.md"], "team/base.yaml"],
    ["mcp_servers.docs", "streamable-http", "team/base.yaml"],
  ]);
  expect(harnesses.slice(0, 3).map(({ left_out }) => left_out)).toEqual([
    null,
    'dsh has no counterpart of the plugin "mine"',
    "claude-code does not honour plugins",
  ]);
});

test("profiles list names the shipped profiles, bundles and plugins", async () => {
  const { stdout } = await harnessgrid(["profiles", "list"]);
  expect(stdout).toMatch(/^creator +dsh +\w.*^planning +plan, todo$.*^todo +`todo_write`$/ms);
});

test.each([
  ["plugins: [tood]", /own\.yaml:1:11: unknown plugin "tood"\. Did you mean "todo"\?/],
  ["plugins: { constructor: true }", /unknown plugin "constructor"/],
  ["plugins:\n  shell: { timeout: 3 }", /own\.yaml:2:12: .*unknown key "timeout"/],
  ["plugins: { todo: off }", /must be true, false or the plugin's settings/],
  ["plugins: [hooks]", /own\.yaml:1:11: file: is required/],
  ["bundles: [planing]", /own\.yaml:1:11: Unknown bundle "planing"\. Did you mean "planning"\?/],
  ["plugin: [todo]", /Did you mean "plugins"\?/],
  ["plugins: [./todo.ts]", /"todo" is the id of a shipped plugin/],
  ["plugins: [./absent.ts]", /absent\.ts: cannot be read/],
  ["plugins: [./named.ts]", /named\.ts: a plugin is the file's default export/],
  ["plugins: [./broken.ts]", /broken\.ts:2:\d+: /],
  ["skills: [.]", /holds no SKILL\.md/],
  ["skills: [bare]", /bare\/SKILL\.md: must start with a `name` and a `description`/],
  ["skills: [climbs]", /"\.\.\/x" cannot name a skill/],
  ["mcp_servers: { a: { command: x, url: 'http://127.0.0.1' } }", /needs either `command`/],
  ["mcp_servers: { a b: { command: x } }", /cannot name an MCP server/],
  ["mcp_servers: { a: { comand: x } }", /Did you mean "command"\?/],
  ["mcp_servers: { a: null }", /no such server to remove/],
  ["instructions: { file: long.md }", /longer than 100000 bytes/],
])("%j is refused", (text, message) => {
  const skills = { "bare/SKILL.md": "Text.", "climbs/SKILL.md": SKILL.replace("pdf", "../x") };
  const files = {
    "long.md": "x".repeat(100_001),
    "named.ts": "export const a = 1;",
    "broken.ts": "\nexport default (;",
  };
  expect(() => load(text, { ...files, ...(/bare|climbs/.test(text) && skills) })).toThrow(message);
});

test("a skill's header must start its file, or a harness would not see it", () => {
  expect(() => load("skills: late", { "late/SKILL.md": `--- Notes\n${SKILL}` })).toThrow("must start with a `name`");
});

test("the hash follows all of the content, and no name, place, order or comment", () => {
  const files = {
    "mine.ts": 'import word from "./lib/word.cjs";\nexport default () => ({ prompt: word });',
    "lib/word.cjs": 'module.exports = require("node:os").EOL;',
    "s/SKILL.md": SKILL,
    "s/data": "1",
  };
  const text =
    "plugins: [./mine.ts]\nskills: s\nmcp_servers: { a: { command: x, env: { A: 1, B: 2 } } }\ninstructions: Hi";
  const same = [
    hashOf(`name: other\n${text.replace("A: 1, B: 2", "B: 2, A: 1")}`, files),
    hashOf(text.replace("[./mine.ts]", "{ ./mine.ts: {}, shell: { timeout_sec: 60 } }"), files),
    hashOf(text, {
      ...files,
      "mine.ts": `// Why.\r\n${files["mine.ts"]}`,
      "s/SKILL.md": SKILL.replaceAll("\n", "\r\n"),
    }),
  ];
  const edited = [
    hashOf(text, { ...files, "lib/word.cjs": "module.exports = 1;" }),
    hashOf(text, { ...files, "s/data": "2" }),
    ...[
      ["A: 1", "A: 3"],
      ["Hi", "Ho"],
      ["./mine.ts", "./mine.ts, ralph"],
      ["Hi", "Hi\nlimits: { requests: 5 }"],
    ].map(([from, to]) => hashOf(text.replace(from, to), files)),
  ];
  expect(new Set(same)).toEqual(new Set([hashOf(text, files)]));
  expect(new Set([same[0], ...edited]).size).toBe(edited.length + 1);
});

test("a user's plugin is one module that runs anywhere, and names no path", async () => {
  const dir = scratch({
    "p/own.yaml": "plugins: [./mine.ts]",
    "p/mine.ts":
      'import type { Plugin } from "harnessgrid";\nimport sep from "dep";\nenum A { b }\nexport default ((): unknown => [sep, A.b]) as Plugin;',
    "node_modules/dep/index.js": 'module.exports = require("path").sep;',
  });
  const { source } = loadProfile("p/own.yaml", dir).plugins.at(-1);
  expect(source).not.toMatch(/node_modules|mine\.ts|harnessgrid-test/);
  const moved = join(scratch({ "mine.mjs": source }), "mine.mjs");
  expect((await import(moved)).default()).toEqual(["/", 0]);
});

test("whatever the layers, the last word on a plugin holds, and its changes rebuild the list", async () => {
  const ids = ["todo", "web", "persistent-bash", "ralph", "spill"];
  const layer = fc.dictionary(fc.constantFrom(...ids), fc.boolean());
  const property = fc.property(
    fc.constantFrom("minimal", "code"),
    fc.array(layer, { minLength: 1, maxLength: 4 }),
    (base, layers) => {
      const files = layers.map((plugins, index) => [
        `${index}.json`,
        JSON.stringify({ extends: index ? `${index - 1}.json` : base, plugins }),
      ]);
      const profile = loadProfile(files.at(-1)[0], scratch(Object.fromEntries(files)));
      for (const [id, isOn] of Object.entries(Object.assign({}, ...layers))) {
        expect(profile.plugins.some((it) => it.id === id)).toBe(isOn);
      }
      expect(withChanges(base, pluginChanges(profile))).toEqual(profile.plugins);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
