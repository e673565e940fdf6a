import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { filesUnder } from "../support/cli.ts";
import { bash, isRewritten, project, REWARD, scriptedModel, task, toolResults, turns } from "../support/grids.ts";
import { hasDocker, SANDBOXES } from "../support/sandboxes.ts";

const OUTCOME = "SELECT task, status, label, reward FROM trials ORDER BY task";

describe.each(SANDBOXES)("on %s", (sandbox) => {
  test("oracle passes and nop fails, and a failed task is still exit 0", async () => {
    const grid = project({ sandbox, harnesses: ["oracle", "nop"] }, task("one", { solve: "echo solving; touch done" }));
    expect((await grid.run()).exitCode).toBe(0);
    const rows = await grid.sql(
      "SELECT trial, harness, model, status, label, reward, sandbox FROM trials ORDER BY harness",
    );
    expect(rows).toMatchObject([
      { harness: "nop", model: "none", status: "failed", label: "wrong-answer", reward: 0, sandbox },
      { harness: "oracle", model: "none", status: "passed", label: null, reward: 1, sandbox },
    ]);
    const kept = (path) => readFileSync(join(grid.runDir, "trials", rows[1].trial, "1", path), "utf8");
    expect([kept("agent.log"), kept("verifier/reward.txt")]).toEqual(["solving\n", "1\n"]);
  });

  test("after a timeout nothing finishes the job late, and what was done in time still counts", async () => {
    const toml = "[agent]\ntimeout_sec = 4";
    const finishLate = "setsid bash -c 'until [[ -e /tests ]]; do sleep 0.01; done; touch /app/done' & sleep 100";
    const grid = project(
      { sandbox, harnesses: ["oracle"] },
      {
        ...task("late", { toml, solve: finishLate, check: "sleep 0.3; [[ -e /app/done ]]" }),
        ...task("timely", { toml, solve: "touch /app/done; sleep 100" }),
      },
    );
    await grid.run();
    expect(await grid.sql(OUTCOME)).toEqual([
      { task: "late", status: "failed", label: "timeout", reward: 0 },
      { task: "timely", status: "passed", label: null, reward: 1 },
    ]);
  });

  test("after a normal end the agent's background processes stay up for the verifier", async () => {
    const model = await scriptedModel(turns(bash("(while :; do echo tick; touch /app/done; sleep 0.02; done) &")));
    const check = isRewritten("/app/done");
    const grid = project({ sandbox, models: [model.spec] }, task("one", { check }));
    await grid.run();
    expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "passed" }]);
  });

  test("the agent sees no tests or solution, and what it plants is gone before the verifier starts", async () => {
    const plant = `echo '{"reward": 1}' >/logs/verifier/reward.json; mkdir /tests; touch /tests/planted`;
    const model = await scriptedModel(turns(bash("ls -d /tests /solution 2>/dev/null; :"), bash(plant)));
    const grid = project({ sandbox, models: [model.spec] }, task("one", { check: "[[ -e /tests/planted ]]" }));
    await grid.run();
    expect(toolResults(model)).toEqual(["(no output)", "(no output)"]);
    expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "failed", reward: 0 }]);
  });

  test("a process that keeps writing the reward does not pass when the verifier says 0", async () => {
    const forge = (text, file, pause) =>
      `(while :; do echo '${text}' >/tmp/r; mv /tmp/r /logs/verifier/${file}; sleep ${pause}; done) &`;
    const slowZero = `echo 0 >${REWARD}; sleep 0.7`;
    const grid = project(
      { sandbox, harnesses: ["oracle"] },
      {
        ...task("json", { solve: forge('{"reward": 1}', "reward.json", 0.3), test: slowZero }),
        ...task("text", { solve: forge("1", "reward.txt", 0.005), test: slowZero }),
      },
    );
    await grid.run();
    expect(await grid.sql("SELECT DISTINCT status, label, reward FROM trials")).toEqual([
      { status: "failed", label: "false-done", reward: 0 },
    ]);
  });

  test("a task saved with CRLF under a strict umask runs as the clean one does", async () => {
    const check = '[[ $(bash /app/tool.sh) == "ok" && $(stat -c %a /app/tool.sh) == 644 ]]';
    const clean = {
      ...task("one", { check, dockerfile: "COPY tool.sh ." }),
      "tasks/one/environment/tool.sh": "echo ok\n",
    };
    const saved = Object.entries(clean).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
    const grid = project({ sandbox, harnesses: ["oracle"] }, Object.fromEntries(saved));
    chmodSync(join(grid.dir, "tasks/one/environment/tool.sh"), 0o600);
    await grid.run();
    expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "passed" }]);
  });

  test("the provider's key is in no sandbox and no file of the run, even when the provider echoes it", async () => {
    const key = "sk-dummy-0123456789abcdef";
    const search =
      "env; cat /proc/*/{environ,cmdline}; grep -rsl 'sk-dummy-[0]' /app /etc /home /logs /opt/harnessgrid /root /tmp";
    const model = await scriptedModel(
      turns(bash(search), { status: 401, body: { error: { message: `Bad key ${key}` } } }),
      {
        api_key_env: "THE_KEY",
      },
    );
    const grid = project({ sandbox, models: [model.spec] });
    const { stdout, stderr } = await grid.run([], { THE_KEY: key });
    expect(model.requests[0].headers.authorization).toBe(`Bearer ${key}`);
    expect(toolResults(model)[0]).toContain("PATH=");
    expect([stdout, stderr, ...toolResults(model), ...filesUnder(grid.runDir)].join()).not.toContain(key);
    expect(stderr).toContain("Bad key");
  });
});

test("a verifier that gives no grade is an error, tried again a bounded number of times, and exit 3", async () => {
  const grid = project(
    { harnesses: ["oracle"], retries: 1 },
    {
      ...task("empty", { test: `: >${REWARD}` }),
      ...task("nan", { test: `echo NaN >${REWARD}` }),
      ...task("silent", { test: "exit 0" }),
      ...task("slow", { test: `echo 1 >${REWARD}; sleep 100`, toml: "[verifier]\ntimeout_sec = 0.3" }),
    },
  );
  const { exitCode, stderr } = await grid.run();
  expect(exitCode).toBe(3);
  expect(stderr).toContain("wrote neither reward.json nor reward.txt");
  expect(await grid.sql("SELECT status, label, reward, attempt, count(*) AS n FROM trials GROUP BY ALL")).toEqual([
    { status: "error", label: "verifier", reward: null, attempt: 2, n: 4 },
  ]);
});

test("only the reward decides: not an exit code, and not partial credit", async () => {
  const grid = project(
    { harnesses: ["oracle"] },
    {
      ...task("a-crashed", { solve: "touch done; exit 9", test: `echo 1 >${REWARD}; exit 1` }),
      ...task("b-partial", { test: `echo 1 >${REWARD}; echo '{"reward": 0.5, "n": 7}' >/logs/verifier/reward.json` }),
      ...task("c-broken", { solve: "exit 9" }),
    },
  );
  await grid.run();
  expect(await grid.sql(OUTCOME)).toEqual([
    { task: "a-crashed", status: "passed", label: null, reward: 1 },
    { task: "b-partial", status: "failed", label: "wrong-answer", reward: 0.5 },
    { task: "c-broken", status: "failed", label: "harness-crash", reward: 0 },
  ]);
});

const OUTAGE = { status: 503, headers: { "x-should-retry": "false" } };

test("a provider fault is an error even if the work was done, and every attempt's cost is kept", async () => {
  let outages = 1;
  const usage = { input: 1_000, output: 100 };
  const model = await scriptedModel((_, turn) => {
    if (turn === 0) return { ...bash("touch done"), usage };
    return outages-- > 0 ? OUTAGE : { text: "Done.", usage };
  });
  const grid = project({ models: [model.spec] });
  const { exitCode, stdout } = await grid.run(["--json"]);
  expect(exitCode).toBe(0);
  expect(
    await grid.sql("SELECT attempt, status, label, reward, cost::DOUBLE AS cost FROM attempts ORDER BY attempt"),
  ).toEqual([
    { attempt: 1, status: "error", label: "provider", reward: null, cost: 0.0045 },
    { attempt: 2, status: "passed", label: null, reward: 1, cost: 0.009 },
  ]);
  expect(JSON.parse(stdout).scripted_bill.charges).toMatchObject([{ currency: "USD", total: "0.0135" }]);
});

test("a fault that cannot pass, such as a bad key, is not tried again", async () => {
  const model = await scriptedModel(() => ({ status: 401 }));
  const grid = project({ models: [model.spec] });
  expect((await grid.run()).exitCode).toBe(3);
  expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "error", label: "provider" }]);
  expect(model.requests).toHaveLength(1);
});

test("three requests and then a hang until the timeout: all three are billed", async () => {
  const step = (command) => ({ ...bash(command), usage: { input: 1_000, output: 100 } });
  const model = await scriptedModel(turns(step(":"), step(":"), step("sleep 100")));
  const grid = project({ models: [model.spec] }, task("one", { toml: "[agent]\ntimeout_sec = 5" }));
  await grid.run();
  expect(await grid.sql("SELECT label, cost::DOUBLE AS cost, turns, tool_calls FROM trials")).toEqual([
    { label: "timeout", cost: 0.0135, turns: 3, tool_calls: 3 },
  ]);
});

test.each([
  [{ requests: 3 }, 3],
  [{ tokens: 2_000 }, 2],
  [{ cost: "0.01 USD" }, 3],
  [{ time_sec: 4 }, undefined],
])("the trial limit %j ends a looping agent as a graded failure", async (limits, requests) => {
  const model = await scriptedModel(() => ({
    ...bash(requests ? ":" : "sleep 0.2"),
    usage: { input: 1_000, output: 100 },
  }));
  const grid = project({ models: [model.spec], limits });
  expect((await grid.run()).exitCode).toBe(0);
  expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "failed", label: "limit" }]);
  if (requests) expect(model.requests).toHaveLength(requests);
});

test("a wait for Retry-After is not the agent's time", async () => {
  let refusals = 1;
  const model = await scriptedModel((conversation, turn) =>
    refusals-- > 0 ? { status: 429, headers: { "retry-after": "7" } } : turns(bash("touch done"))(conversation, turn),
  );
  const grid = project({ models: [model.spec] }, task("one", { toml: "[agent]\ntimeout_sec = 6" }));
  await grid.run();
  expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "passed" }]);
});

describe.runIf(hasDocker)("on docker", () => {
  test("the agent and the verifier run as the users that the task names", async () => {
    const toml = '[agent]\nuser = "nobody"\n[verifier]\nuser = 4321';
    const check = "[[ $(</tmp/who) == nobody && $UID == 4321 ]]";
    const grid = project(
      { sandbox: "docker", harnesses: ["oracle"] },
      task("one", { toml, solve: "whoami >/tmp/who", check }),
    );
    await grid.run();
    expect(await grid.sql(OUTCOME)).toMatchObject([{ status: "passed" }]);
  });

  test("an image that does not build is a set-up error, and the other tasks run", async () => {
    const files = { ...task("broken", { dockerfile: "RUN echo no such package; false" }), ...task("fine") };
    const grid = project({ sandbox: "docker", harnesses: ["oracle"] }, files);
    const { exitCode, stderr } = await grid.run();
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining("no such package")]);
    expect(await grid.sql("SELECT task, status, label FROM attempts ORDER BY task")).toEqual([
      { task: "broken", status: "error", label: "setup" },
      { task: "fine", status: "passed", label: null },
    ]);
  });
});
