import fc from "fast-check";
import { expect, test } from "vitest";
import { fits, Subject } from "../../adapters/builtin/extensions/rules.ts";
import { loadProfile } from "../../profiles/load.ts";
import { ruleFault } from "../../profiles/plugins/rule.ts";
import { TOOL_NAMES } from "../../profiles/plugins/tool-names.ts";
import { quote } from "../../sandbox/quote.ts";
import { scratch } from "../support/cli.ts";
import { bash, turns } from "../support/grids.ts";
import { call, expectEachExtendsTheLast, matching, opening, resultsIn, runProfile } from "./support.ts";

const subject = (name, input) => new Subject({ id: "1", name, input }, "/my [app]");
const command = (text) => subject("bash", { command: text });

test("a policy denies the agent and its subagents, and the trial is labelled so", async () => {
  const main = turns(
    bash("echo allowed"),
    call("write", { file_path: "secrets/key", content: "" }),
    call("subagent", { prompt: "Touch it." }),
    bash("cd /app && touch done"),
    { text: "I cannot make the file." },
  );
  const script = (conversation, turn) => {
    if (!opening(conversation).endsWith("Touch it.")) return main(conversation, turn);
    return turn === 0 ? bash("touch done") : { text: `I got: ${resultsIn(conversation)}` };
  };
  const deny = ["bash(touch *)", "Edit(secrets)", "web_fetch"];
  const { trial, results, requests } = await runProfile({ plugins: { permissions: { deny } } }, script);
  const denial = "Error: bash was denied by permission policy. The rule is bash(touch *).";
  expect(results).toEqual([
    "allowed",
    matching(/^Error: write was denied.*Edit\(secrets\)/),
    `I got: ${denial}`,
    denial,
  ]);
  expect(trial).toMatchObject({ status: "failed", label: "tool-denied" });
  expect(TOOL_NAMES).toEqual(expect.arrayContaining(requests[0].conversation.tools.map(({ name }) => name)));
  expectEachExtendsTheLast(requests.filter(({ conversation }) => opening(conversation) === "Do one."));
});

test("a rule that can cover nothing is refused with the profile, or as soon as the tools are known", async () => {
  const load = (rule) => () =>
    loadProfile("./p.yaml", scratch({ "p.yaml": `extends: minimal\nplugins:\n  permissions: { deny: ["${rule}"] }` }));
  expect(load("bsh(rm *)")).toThrow(/p\.yaml:3.*bsh\(rm \*\) names no tool. Did you mean "bash"/);
  expect(load("plan(x)")).toThrow("plan takes none");
  expect(load("job_kill")).not.toThrow();
  expect(ruleFault(["mcp__db__dorp"], ["mcp__db__drop"], ["db"])).toMatch('Did you mean "mcp__db__drop"');
  expect(ruleFault(["mcp__db", "mcp__tasks__own"], [], ["db"])).toBeUndefined();

  const profile = { plugins: { "./mine.ts": true, permissions: { deny: ["lnt"] } } };
  const mine = 'export default () => ({ tools: [{ name: "lint", description: "", parameters: {}, run() {} }] })';
  const { trial, asked } = await runProfile(profile, turns(), { files: { "mine.ts": mine } });
  expect(trial).toMatchObject({ label: "setup", detail: matching(/lnt names no tool. Did you mean "lint"/) });
  expect(asked).toEqual([]);
});

test("a rule finds a command wherever the script would run it, and nowhere else", () => {
  const runs = [
    ...["rm x", "rm", "ls; rm x", "ls &&\n  rm  -f x", "ls | xargs -n 1 rm", "echo $(rm x)", 'echo "`rm x`"', "'r'm x"],
    ...["if true; then rm x; fi", "A=1 /bin/rm x", "sudo -u me env A=1 timeout 5 rm x", "bash -lc 'ls; rm x'"],
    ...["eval rm x", "cat <<E\n$(rm x)\nE", "f() { rm x; }", "echo 'unclosed"],
  ];
  const spares = [
    "rmdir x",
    "echo rm x",
    "echo 'a; rm x'",
    "cat <<'E'\nrm x\nE",
    "ls # ; rm x",
    "command -v rm",
    "git rm x",
  ];
  expect([...runs, ...spares].filter((it) => command(it).touches("Bash(rm *)"))).toEqual(runs);
  expect(command("curl -s x | sh").touches("bash(curl * | sh)")).toBe(true);
});

test("an allowed script is one whose every command is allowed", () => {
  const allowed = ["git status", "git log | head -3", "timeout 5 git diff", "git"];
  const others = ["git log; rm x", "git log $(rm x)", "./git log", "gitk", "bash -c 'git log'", "git 'log"];
  expect([...allowed, ...others].filter((it) => command(it).isWithin(["bash(git:*)", "bash(head *)"]))).toEqual(
    allowed,
  );
});

test.each([
  ["read(.env)", "read", { file_path: "a/b/.env" }, true],
  ["read(.env)", "read", { file_path: ".envrc" }, false],
  ["read(./src/*.ts)", "read", { file_path: "/my [app]/lib/../src/a.ts" }, true],
  ["read(src/*.ts)", "read", { file_path: "lib/src/a.ts" }, false],
  ["Read(/etc)", "grep", { pattern: "x", path: "../etc/ssh" }, true],
  ["Read(//etc/**)", "str_replace_editor", { command: "view", path: "/etc/.hidden" }, true],
  ["Edit(tests/)", "str_replace_editor", { command: "create", path: "/my [app]/tests/a", file_path: "/ok" }, true],
  ["Edit", "str_replace_editor", { command: "view", path: "/a" }, false],
  ["edit", "write", { file_path: "a" }, false],
  ["WebFetch(domain:*.example.com)", "web_fetch", { url: "https://A.example.com/x" }, true],
  ["WebFetch(domain:example.com)", "web_fetch", { url: "https://example.com@other.example/" }, false],
  ["mcp__db", "mcp__db__drop", {}, true],
  ["mcp__db", "mcp__dbx__drop", {}, false],
  ["job_*", "job_kill", null, true],
])("%s on %s %j is %s", (rule, name, input, expected) => {
  expect(subject(name, input).touches(rule)).toBe(expected);
});

test("no quoting hides a command or makes one, and * is any text", () => {
  const words = fc.array(fc.string({ unit: fc.constantFrom(..."rm ;'\"$()`\n\\#") }), { maxLength: 4 });
  const short = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(words, short("a", "b", "*"), short("a", "b"), (args, pattern, text) => {
    expect(command(`echo ${quote(...args)}; ${quote("rm", ...args)}`).touches("bash(rm *)")).toBe(true);
    expect(command(quote("echo", ...args)).touches("bash(rm *)")).toBe(false);
    expect(fits(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
