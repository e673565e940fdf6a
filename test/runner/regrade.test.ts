import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readChanges } from "../../results/changes.ts";
import { harnessgrid, storedText, writeFiles } from "../support/cli.ts";
import { bash, project, REWARD, scriptedModel, task, turns } from "../support/grids.ts";
import { SANDBOXES } from "../support/sandboxes.ts";

const cacheOf = (grid) => ({ HARNESSGRID_CACHE: join(grid.dir, "cache") });
const regrade = async (grid, ...args) => {
  const { exitCode, stdout, stderr } = await harnessgrid(["regrade", "run", "--json", ...args], {
    cwd: grid.dir,
    env: cacheOf(grid),
  });
  const tasks = stdout ? JSON.parse(stdout).tasks : [];
  return { exitCode, stderr, ...Object.fromEntries(tasks.map((it) => [it.task, it])) };
};
const setCheck = (grid, name, check) => {
  const path = `tasks/${name}/tests/test.sh`;
  writeFiles(grid.dir, { [path]: task(name, { check })[path] });
};

test.each(SANDBOXES)("on %s, every change anywhere is kept, and a new verifier finds it again", async (sandbox) => {
  const solve = `
    printf new >same-size; rm -r gone; chmod 700 kept; chmod 4755 tool; rm swapped; mkdir swapped; ln -s /etc link
    printf '\\0\\377' >$'odd\\n name'; touch -d @1000000000 old; printf x >>/opt/deep/er/file; rm /opt/deep/other`;
  const start = ["same-size", "gone/inner", "kept/inner", "tool", "swapped", "untouched"];
  const grid = project(
    { sandbox, harnesses: ["oracle"] },
    {
      ...task("one", { solve, check: "false", dockerfile: "COPY app .\nCOPY deep /opt/deep" }),
      ...Object.fromEntries(start.map((path) => [`tasks/one/environment/app/${path}`, "old"])),
      ...{ "tasks/one/environment/deep/er/file": "", "tasks/one/environment/deep/other": "" },
    },
  );
  await grid.run([], cacheOf(grid));
  const [{ trial }] = await grid.sql("SELECT trial FROM trials");
  const { files, gaps } = readChanges(join(grid.runDir, "trials", trial, "1"));
  expect(gaps).toEqual([]);
  expect(files).toMatchObject([
    { path: "/app/gone", change: "deleted" },
    { path: "/app/kept", change: "modified", mode: 0o700 },
    { path: "/app/link", change: "added", target: "/etc" },
    { path: "/app/odd\n name", change: "added", after: Buffer.from([0, 255]) },
    { path: "/app/old", change: "added", mtime: 1e9 },
    { path: "/app/same-size", change: "modified", before: Buffer.from("old"), after: Buffer.from("new") },
    { path: "/app/swapped", change: "modified", type: "directory" },
    { path: "/app/tool", change: "modified", mode: 0o4755 },
    { path: "/opt/deep/er/file", change: "modified", after: Buffer.from("x") },
    { path: "/opt/deep/other", change: "deleted" },
  ]);

  const modes = '$(stat -c %a kept tool | xargs) == "700 4755" && $(stat -c %Y old) == 1000000000';
  setCheck(grid, "one", `[[ $(<same-size) == new && ! -e gone && -d swapped && -s /opt/deep/er/file && ${modes} ]]`);
  expect(await regrade(grid)).toMatchObject({ exitCode: 0, one: { trials: [{ status: "passed", method: "files" }] } });
});

test("regrade calls no model, keeps both grades, and gives none that it cannot trust", async () => {
  const commands = {
    files: "echo 41 >answer",
    server: "(while :; do touch /tmp/up; sleep 0.02; done) &",
    apart: "echo 41 >answer; sleep 100 &",
    crashed: "touch done",
    random: "echo $RANDOM$RANDOM >token; sleep 100 &",
    moody: "touch done",
  };
  const model = await scriptedModel((conversation, turn) => {
    const name = /Do (\S+)\./.exec(JSON.stringify(conversation.messages[0]))[1];
    return turns(bash(commands[name]), { text: "The task is complete." })(conversation, turn);
  });
  const grid = project(
    { models: [model.spec], retries: 0 },
    {
      ...task("files", { check: "[[ -s answer ]]" }),
      ...task("server", { check: "false" }),
      ...task("apart", { check: "false", toml: 'artifacts = ["/app/answer"]\nverifier.environment_mode = "separate"' }),
      ...task("crashed", { test: `echo NaN >${REWARD}` }),
      ...task("random", { check: "[[ -s token ]]" }),
      ...task("moody", { check: "true" }),
    },
  );
  await grid.run([], cacheOf(grid));
  const logOf = (name) => storedText(join(grid.runDir, `${name}.jsonl`));
  const before = [model.requests.length, logOf("attempts"), logOf("requests")];
  const { hash } = JSON.parse(readFileSync(join(grid.runDir, "run.json"), "utf8")).tasks.moody;
  // As if its verdict had rested on something that no file holds.
  writeFiles(grid.dir, { [`cache/verifiers/sha256-${hash}/tests/test.sh`]: `echo 0 >${REWARD}` });

  setCheck(grid, "files", "[[ $(<answer) == 42 ]]");
  setCheck(grid, "server", "rm /tmp/up; for _ in {1..100}; do [[ -e /tmp/up ]] || sleep 0.05; done; [[ -e /tmp/up ]]");
  setCheck(grid, "apart", "[[ $(</app/answer) == 41 ]]");
  setCheck(grid, "crashed", "[[ -e done ]]");
  for (const name of ["random", "moody"]) setCheck(grid, name, "false");
  expect(await regrade(grid)).toMatchObject({
    exitCode: 3,
    files: { scored: true, trials: [{ method: "files", previous_status: "passed", status: "failed" }] },
    server: { scored: true, trials: [{ method: "replay" }] },
    apart: { scored: true, trials: [{ method: "artifacts" }] },
    random: {
      scored: false,
      trials: [{ detail: expect.stringMatching(/process was running.*token came out differ/) }],
    },
    moody: {
      scored: false,
      trials: [{ detail: expect.stringContaining("old verifier gave 1 in the run, and now gives 0") }],
    },
  });
  const scores = "SELECT task, status, label, first_status FROM trials ORDER BY task";
  expect(await grid.sql(scores)).toEqual([
    { task: "apart", status: "passed", label: null, first_status: "failed" },
    { task: "crashed", status: "passed", label: null, first_status: "error" },
    { task: "files", status: "failed", label: "false-done", first_status: "passed" },
    { task: "moody", status: "passed", label: null, first_status: null },
    { task: "random", status: "passed", label: null, first_status: null },
    { task: "server", status: "passed", label: null, first_status: "failed" },
  ]);

  // Back to the first verifier for one task, and on regardless for another.
  setCheck(grid, "files", "[[ -s answer ]]");
  expect(await regrade(grid, "files", "random", "--partial")).toMatchObject({ random: { scored: true } });
  const history =
    "SELECT task, status, scored FROM regrades WHERE task IN ('files', 'random') ORDER BY task, regraded_at";
  expect(await grid.sql(history)).toEqual([
    { task: "files", status: "failed", scored: false },
    { task: "files", status: "passed", scored: true },
    { task: "random", status: "error", scored: true },
  ]);
  expect([model.requests.length, logOf("attempts"), logOf("requests")]).toEqual(before);

  writeFiles(grid.dir, { "tasks/moody/instruction.md": "Something else." });
  expect(await regrade(grid)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not only its verifier") });
  // The run goes on under the new verifiers, with only the trial that lost its grade left to do.
  await grid.run(["-x", "moody"], cacheOf(grid));
  expect(await grid.sql("SELECT task, status FROM trials WHERE attempts > 1")).toEqual([
    { task: "random", status: "failed" },
  ]);
});

test("one trial that cannot be regraded holds back its task in every cell", async () => {
  const large = task("one", { solve: "head -c 17M /dev/urandom >large; touch done", check: "true" });
  const grid = project({ harnesses: ["oracle", "nop"] }, large);
  await grid.run([], cacheOf(grid));
  cpSync(join(grid.dir, "tasks"), join(grid.dir, "old"), { recursive: true });
  rmSync(cacheOf(grid).HARNESSGRID_CACHE, { recursive: true });
  setCheck(grid, "one", "false");
  writeFiles(grid.dir, { "tasks/one/solution/solve.sh": "touch done" });
  const { stdout } = await harnessgrid(["regrade", "run", "--old", "old"], { cwd: grid.dir, env: cacheOf(grid) });
  expect(stdout).toMatch(/still use the OLD verifier.*1 of its changes could not be kept/s);
  const counts = "SELECT count(*) AS passed, (SELECT list(scored) FROM regrades) AS new FROM trials WHERE reward = 1";
  expect(await grid.sql(counts)).toEqual([{ passed: 2, new: [false] }]);
});
