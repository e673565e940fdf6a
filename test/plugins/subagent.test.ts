import { describe, expect, test } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { isInstalled } from "../adapters/trials.ts";
import { bash, scriptedModel, turns } from "../support/grids.ts";
import { call, expectEachExtendsTheLast, matching, resultsIn, runProfile, SANDBOX, withProfile } from "./support.ts";

/** The latest job that a conversation was given. */
const jobOf = ({ messages }) => messages.flatMap(({ parts }) => /JOB (\w+)/.exec(textOf(parts))?.[1] ?? []).at(-1);
const lastResult = (conversation) => resultsIn({ messages: conversation.messages.slice(-1) })[0];

test("subagents start fresh or from the parent's history, go three deep, and are side conversations", async () => {
  const main = turns(
    bash("echo remembered"),
    { toolCalls: ["subagent", "subagent_fork"].map((name) => ({ name, arguments: { prompt: `JOB ${name}` } })) },
    call("subagent", { prompt: "JOB deeper" }),
    call("subagent", { prompt: " " }),
  );
  const script = (conversation, turn) => {
    const [job, result] = [jobOf(conversation), lastResult(conversation)];
    if (!job) return main(conversation, turn);
    if (job === "deeper") return result ? { text: `>${result}` } : call("subagent", { prompt: "JOB deeper" });
    return result ? { text: `${job} saw ${resultsIn(conversation)}` } : bash("touch done; echo own");
  };
  const { grid, trial, requests, results } = await runProfile({ extends: "standard" }, script);
  expect(results).toEqual([
    "remembered",
    "subagent saw own",
    "subagent_fork saw remembered,own",
    ">>>Error: subagents go only 3 deep. Do this job yourself.",
    matching(/^Error: .*prompt/s),
  ]);
  expect(trial).toMatchObject({ status: "passed", turns: 5 });
  expect(await grid.sql("select side, count(*) as n from requests group by 1 order by 1")).toEqual([
    { side: false, n: 5 },
    { side: true, n: 10 },
  ]);
  const of = (job) => requests.filter(({ conversation }) => jobOf(conversation) === job);
  expectEachExtendsTheLast(of(undefined));
  expectEachExtendsTheLast([...of(undefined).slice(0, 2), ...of("subagent_fork")]);
  expect(requests.flatMap(({ headers }) => Object.keys(headers))).not.toContain("x-harnessgrid-subagent");
});

test("a forked subagent may edit what its parent read, and keeps its own job through every compaction", async () => {
  const main = turns(bash("echo old >f"), call("read", { file_path: "f" }), call("subagent_fork", { prompt: "JOB x" }));
  const edit = call("edit", { file_path: "f", old_string: "old", new_string: "new" });
  const own = [edit, ...Array.from({ length: 16 }, (_, index) => bash(`seq ${index + 1}0000 ${index + 1}0800`))];
  const script = (conversation, turn) => {
    if (textOf(conversation.messages.at(-1).parts).includes("nearly full")) return { text: "So far: counted." };
    return jobOf(conversation) ? (own.shift() ?? { text: "Counted." }) : main(conversation, turn);
  };
  const profile = { plugins: { compaction: { context_tokens: 9_000 } } };
  const { asked, results, logged } = await runProfile(profile, script);
  expect(lastResult(asked[4])).toBe("Edited /app/f.");
  expect(logged("compaction").filter(({ summarised }) => summarised).length).toBeGreaterThan(1);
  expect(results.at(-1)).toBe("Counted.");
  expect(Math.max(...asked.map(({ settings }) => settings.maxOutputTokens ?? 0))).toBe(2_048);
});

test("a provider's fault in one subagent is the trial's, though another made the last request", async () => {
  const main = turns({
    toolCalls: ["a", "b"].map((job) => ({ name: "subagent", arguments: { prompt: `JOB ${job}` } })),
  });
  let release = () => {};
  const otherHasGoneOn = new Promise((resolve) => (release = resolve));
  const script = async (conversation, turn) => {
    const job = jobOf(conversation);
    if (job === "a") return otherHasGoneOn.then(() => ({ status: 401 }));
    if (job === "b" && turn === 1) setTimeout(release, 300);
    return job ? bash(turn === 0 ? "true" : "sleep 60") : main(conversation, turn);
  };
  const { trial } = await runProfile({ extends: "standard" }, script);
  expect(trial).toMatchObject({ status: "error", label: "provider" });
});

test("the plan refuses a harness that is unknown, unfit, or beyond a policy's reach", async () => {
  const { spec } = await scriptedModel(turns());
  for (const [plugins, message] of [
    [{ subagent: { harness: "codx" } }, 'Unknown harness "codx". Did you mean "codex"?'],
    [{ subagent: { harness: "oracle" } }, "oracle cannot be a subagent's harness."],
    [
      { subagent: { harness: "codex" }, permissions: {} },
      "codex runs its own tools, out of the reach of `permissions`",
    ],
  ]) {
    const { exitCode, stderr } = await withProfile({ plugins }, { models: [spec] }).plan();
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`own.yaml: plugins.subagent.harness: ${message}`)]);
  }
});

describe.each([
  ["codex", (cmd) => call("exec_command", { cmd })],
  ["claude-code", (command) => call("Bash", { command })],
])("%s", (harness, shell) => {
  test.runIf(isInstalled(harness))("works as a subagent, twice, in the trial's sandbox and on its bill", async () => {
    const main = turns(call("subagent", { prompt: "JOB one" }), call("subagent", { prompt: "JOB done" }));
    const script = (conversation, turn) => {
      const job = jobOf(conversation);
      if (!job) return main(conversation, turn);
      return turn === 0 && conversation.tools.length > 0 ? shell(`touch ${job}`) : { text: `I made ${job}.` };
    };
    const profile = { extends: "minimal", plugins: { subagent: { harness } } };
    const { grid, trial, asked, results, requests } = await runProfile(profile, script, { sandbox: SANDBOX });
    expect(results, trial.detail).toEqual(["I made one.", "I made done."]);
    expect(asked[0].tools.map(({ name }) => name)).toEqual(["bash", "str_replace_editor", "subagent"]);
    const output_tokens = requests.reduce((sum, { usage }) => sum + usage.output, 0);
    expect(trial).toMatchObject({ status: "passed", turns: 3, output_tokens });
    const [{ n }] = await grid.sql("select count(*) as n from requests where side");
    expect(n).toBe(requests.length - 3);
  });
});

test.runIf(isInstalled("codex"))("a provider's fault in another harness is a fault of the trial's", async () => {
  const script = (conversation, turn) =>
    jobOf(conversation) ? { status: 401 } : turns(call("subagent", { prompt: "JOB one" }))(conversation, turn);
  const { trial } = await runProfile({ plugins: { subagent: { harness: "codex" } } }, script);
  expect(trial).toMatchObject({ status: "error", label: "provider" });
});
