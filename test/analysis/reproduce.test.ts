import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { digestOf, readClaim, shippedClaims } from "../../analysis/reproduce/claim.ts";
import { judgeClaim } from "../../analysis/reproduce/judge.ts";
import { reproductionInWords } from "../../analysis/reproduce/wording.ts";
import { importRuns } from "../../results/import/index.ts";
import { harborTrial, jobFiles } from "../results/harbor-job.ts";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";
import { answerOf, E, F, namedRun, P, trials } from "../support/verdicts.ts";

const NAMES = Array.from({ length: 50 }, (_, task) => `suite/t${task}`);
const SAMPLING = { effort: "max", top_p: 0.95 };
const CLAIM = {
  ...{ score: 80, source: "a post", model: "vendor/m", harness: "builtin", profile: "minimal", sampling: SAMPLING },
  suite: { name: "Suite", size: 50, names_sha256: digestOf(NAMES) },
};
const AS_CLAIMED = { name: "minimal", base: "minimal", ...SAMPLING, limits: {} };
const thrice = (letters) => [letters, letters, letters].join(" ");
const claimFile = (claim) => join(scratch({ "claim.yaml": stringify({ ...CLAIM, ...claim }) }), "claim.yaml");

function runOf(letters, { fields = {}, profile = {} } = {}) {
  return namedRun("run", trials(letters, fields), {
    manifest: { profiles: { minimal: { ...AS_CLAIMED, ...profile } } },
  });
}

test("DeepSeek's four claims ship, and the help names them", async () => {
  const scores = Object.fromEntries(shippedClaims().map((name) => [name, readClaim(name).score]));
  expect(scores).toEqual({
    "deepseek-terminal-bench": 0.879,
    "deepseek-deepswe": 0.627,
    "deepseek-automationbench": 0.318,
    "deepseek-hle": 0.427,
  });
  const { stdout } = await harnessgrid(["reproduce", "--help"]);
  for (const name of shippedClaims()) expect(stdout).toContain(name);
});

test.each([
  [0, thrice(P(40) + F(10)), "Reproduced: 80.0% (77.8–82.2) is within 5 points of the claimed 80.0% on Suite."],
  [1, thrice(P(30) + F(20)), "is more than 5 points below the claimed 80.0%"],
  [3, P(40) + F(10), "repeats in all should settle it"],
])("the verdict that exits with %i", async (code, letters, sentence) => {
  const { exitCode, headline } = await answerOf(["reproduce", claimFile({}), await runOf(letters)]);
  expect([exitCode, headline]).toEqual([code, expect.stringContaining(sentence)]);
});

test.each([
  ["a score far above", thrice(P(50)), {}, "more than 5 points above"],
  ["34 errors in 50", P(13) + F(3) + E(34), {}, "the missing trials put the score anywhere from 26.0% to 94.0%"],
  ["a claim with its own error", thrice(P(40) + F(10)), { standard_error: 3 }, "Inconclusive"],
  ["a wider margin", thrice(P(36) + F(14)), { margin: "12%" }, "Reproduced"],
])("%s", async (_, letters, claim, words) => {
  const reproduction = await judgeClaim(readClaim(claimFile(claim)), await runOf(letters));
  expect(reproductionInWords(reproduction).headline[0]).toContain(words);
});

test.each([
  ["a subset", { suite: { ...CLAIM.suite, size: 89 } }, {}, ["tasks"]],
  ["other tasks", {}, { fields: (task) => ({ task: `u${task}` }) }, ["tasks"]],
  ["another harness", {}, { fields: { harness: "codex" } }, ["harness"]],
  ["a scripted model", {}, { fields: { scripted: true } }, ["model"]],
  ["an earlier build", { model_since: "2027-02-01" }, {}, ["date"]],
  ["tools", { tools: false }, { fields: { tool_calls: 1 } }, ["tool calls"]],
  [
    "many things",
    { model: "vendor/other" },
    { profile: { base: "standard", effort: undefined, limits: { time_sec: 60, tokens: 9 } } },
    ["model", "profile", "effort", "timeout", "limits"],
  ],
])("%s is not comparable, even at the claimed score", async (_, claim, run, kinds) => {
  const { verdict, departures } = await judgeClaim(
    readClaim(claimFile(claim)),
    await runOf(thrice(P(40) + F(10)), run),
  );
  expect([verdict, departures.filter((it) => it.weight === "blocks").map((it) => it.kind)]).toEqual([
    "not comparable",
    kinds,
  ]);
});

test.each([
  ["the claim's effort", { kwargs: { reasoning_effort: "max" } }, []],
  ["another effort", { kwargs: { reasoning_effort: "low" } }, ["effort"]],
  ["a longer timeout", { override_timeout_sec: 9000 }, ["timeout"]],
  ["another version of the suite", {}, ["task version"], "2.0"],
])("what blocks a Harbor job with %s", async (_, agent, kinds, version = "2.1") => {
  const results = NAMES.map((name, id) => harborTrial(name, { id, agent, source: "suite" }));
  const config = JSON.stringify({ datasets: [{ name: "suite", version }] });
  const dir = scratch({ ...jobFiles("job", results), "job/config.json": config });
  await importRuns([join(dir, "job")], join(dir, "run"));
  const claim = readClaim(
    claimFile({ model: "openai/gpt-5", harness: "terminus-2", suite: { ...CLAIM.suite, version: "2.1" } }),
  );
  const { departures } = await judgeClaim(claim, join(dir, "run"));
  expect(departures.filter((it) => it.weight === "blocks").map((it) => it.kind)).toEqual(kinds);
});

test("a faulty claim is refused with its place", () => {
  expect(() => readClaim(claimFile({ score: 0.879 }))).toThrow(
    'claim.yaml:1:1: score: "0.879" is ambiguous. Write 87.9%',
  );
  expect(() => readClaim(claimFile({ harnes: "dsh" }))).toThrow('Did you mean "harness"?');
  expect(() => readClaim("deepseek-deepsw")).toThrow('Did you mean "deepseek-deepswe"?');
});

test("with no run it builds the grid, forecasts it and runs it so that it replays, and spends nothing on the wrong tasks", async () => {
  const model = await scriptedModel(turns(bash("touch /app/done")));
  // The run folder withholds a profile's servers, so a replay reads them from the claim's own file.
  const answer = `({ id, params }) => params?.protocolVersion && console.log(JSON.stringify({ jsonrpc: "2.0", id,
    result: { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo: { name: "idle", version: "1" } } }))`;
  const idle = {
    command: "node",
    args: ["-e", `readline.createInterface(process.stdin).on("line", (it) => (${answer})(JSON.parse(it)))`],
  };
  const { dir, sql } = project(
    {},
    { ...task("one"), ...task("two"), "claims/own.yaml": stringify({ extends: "minimal", mcp_servers: { idle } }) },
  );
  const reproduce = (size, ...flags) => {
    const claim = {
      ...CLAIM,
      model: model.spec,
      profile: "./own.yaml",
      repeats: 2,
      suite: { name: "Mine", size, path: "../tasks" },
    };
    writeFiles(dir, { "claims/mine.yaml": stringify(claim) });
    return harnessgrid(["reproduce", "claims/mine.yaml", "-e", "local", "-o", "run", ...flags], { cwd: dir });
  };
  expect(await reproduce(3)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("it differs in tasks") });
  expect(await reproduce(2, "--dry-run")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("= 4 trials") });
  expect(model.requests).toEqual([]);

  const { exitCode, stdout, stderr } = await reproduce(2);
  expect(stderr).toContain("1 trial still to run");
  expect([exitCode, stdout.split("\n")[0]]).toEqual([
    3,
    "Not comparable with the claimed 80.0% on Mine: the run differs in model.",
  ]);
  expect(await sql("SELECT effort, top_p, count(*) AS n FROM requests GROUP BY ALL")).toEqual([{ ...SAMPLING, n: 8 }]);
  expect(await harnessgrid(["replay", "run"], { cwd: dir })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("4 matched"),
  });
});

test.each([
  [97, P(50), `${P(50)} ${P(50)}`],
  [3, F(50), `${F(50)} ${F(50)}`],
])(
  "a claim of %i, whose margin ends past the scale, is settled by the few repeats advised",
  async (score, once, twice) => {
    const claim = readClaim(claimFile({ score, margin: 3.5 }));
    expect(await judgeClaim(claim, await runOf(once))).toMatchObject({ verdict: "inconclusive", repeats_to_settle: 2 });
    expect((await judgeClaim(claim, await runOf(twice))).verdict).toBe("reproduced");
  },
);
