import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { hasCompose } from "../sandbox/environment.ts";
import { filesUnder, harnessgrid } from "../support/cli.ts";
import { bash, project, REWARD, scriptedModel, task, turns } from "../support/grids.ts";
import { BASE_IMAGE, hasOwnAddress, OWN_ADDRESS, SANDBOXES } from "../support/sandboxes.ts";

const SEPARATE = '[verifier]\nenvironment_mode = "separate"';
const outcomesOf = async (grid) => {
  const rows = await grid.sql("SELECT task, trial, status, label, reward, detail, attempts FROM trials");
  return Object.fromEntries(rows.map(({ task, ...row }) => [task, row]));
};

test.each(SANDBOXES)("a separate verifier on %s gets the artifacts and nothing else", async (sandbox) => {
  const toml = `
    artifacts = [{ source = "/app/out", destination = "o", exclude = ["*.tmp"] }, "/tmp/hooked", "/app/absent"]
    ${SEPARATE}
    [[verifier.collect]]
    command = "cp /app/private /tmp/hooked"
    [[verifier.collect]]
    command = "echo broken hook; false"`;
  const solve = `
    echo mine >private; mkdir out; cd out; echo 'echo ran' >tool; chmod 755 tool; touch x.tmp
    ln -s tool near; ln -s /etc/passwd far; ln -s ../private up; echo 1 >${REWARD}`;
  const check = `[[ $(out/near) == ran && $(</tmp/hooked) == mine && $(ls out | xargs) == "near tool" && ! -e private ]]`;
  const crashes = `trap 'if [ ! -f ${REWARD} ]; then echo -1 > ${REWARD}; fi' EXIT`;
  const grid = project(
    { sandbox, harnesses: ["oracle"], retries: 0 },
    {
      ...task("reused", { toml, solve, check }),
      ...task("patch", { toml: SEPARATE, check: "[[ $(</logs/artifacts/model.patch) == done && -e /own ]]" }),
      "tasks/patch/pre_artifacts.sh": "\ufeff#!/bin/bash\r\nls /app >/logs/artifacts/model.patch\r\n",
      "tasks/patch/tests/Dockerfile": `FROM ${BASE_IMAGE}\nCOPY test.sh /tests/\nCOPY test.sh /own\n`,
      ...task("crashed", { test: crashes }),
    },
  );
  await grid.run();
  const rows = await outcomesOf(grid);
  expect(rows).toMatchObject({
    reused: { status: "passed" },
    patch: { status: "passed" },
    crashed: { status: "error", label: "verifier", reward: null },
  });
  const kept = join(grid.runDir, "trials", rows.reused.trial, "1/artifacts");
  expect(readdirSync(kept, { recursive: true }).sort()).toEqual(["manifest.json", "o", "o/tool", "tmp", "tmp/hooked"]);
  const manifest = JSON.parse(readFileSync(join(kept, "manifest.json"), "utf8"));
  expect(manifest.failedHooks).toEqual(["main: broken hook (exit code 1)"]);
  expect(manifest.artifacts[1].skipped.sort()).toEqual(["/app/out/far", "/app/out/up"]);
});

test.runIf(hasCompose && hasOwnAddress)("each phase has its own network, and a sidecar gives evidence", async () => {
  const server = createServer((socket) => socket.on("error", () => {}).end("hello\n")).listen(0, OWN_ADDRESS);
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const reaches = `[[ $(timeout 5 bash -c 'cat </dev/tcp/${OWN_ADDRESS}/${server.address().port}') == hello ]]`;
  const toml = `
    artifacts = ["/app/done", { source = "/evidence", service = "db" }]
    agent.network_mode = "public"
    verifier = { environment_mode = "separate", collect = [{ service = "db", command = "echo $NAME >/evidence" }] }`;
  const grid = project(
    { sandbox: "docker", harnesses: ["oracle"] },
    {
      ...task("online-verifier", {
        toml: 'verifier.network_mode = "public"',
        solve: `${reaches} || touch done`,
        check: `[[ -e done ]] && ${reaches}`,
      }),
      ...task("sidecar", {
        toml,
        solve: `${reaches} && touch done`,
        check: `[[ -e done && $(</evidence) == db ]] && ! ${reaches}`,
      }),
      "tasks/sidecar/environment/docker-compose.yaml": JSON.stringify({
        services: { db: { image: BASE_IMAGE, command: "sleep infinity", environment: { NAME: "db" } } },
      }),
    },
  );
  await grid.run();
  expect(await outcomesOf(grid)).toMatchObject({
    "online-verifier": { status: "passed" },
    sidecar: { status: "passed" },
  });
});

test("the agent waits for the health check, and one that never passes is no score", async () => {
  const checked = (name, check) => {
    const files = task(name, { solve: "[[ $(wc -l </tmp/tries) == 3 ]] && touch done" });
    files[`tasks/${name}/task.toml`] += `healthcheck = { ${check}, interval_sec = 0, start_interval_sec = 0 }`;
    return files;
  };
  const third = 'command = "echo >>/tmp/tries; (( $(wc -l </tmp/tries) == 3 ))"';
  const grid = project(
    { harnesses: ["oracle"], retries: 0 },
    {
      ...checked("third-try", third),
      ...checked("start-period", `${third}, retries = 1, start_period_sec = 60`),
      ...checked("too-few", `${third}, retries = 2`),
      ...checked("hangs", 'command = "sleep 100", timeout_sec = 0.1'),
    },
  );
  await grid.run();
  expect(await outcomesOf(grid)).toMatchObject({
    "third-try": { status: "passed" },
    "start-period": { status: "passed" },
    "too-few": { status: "error", label: "sandbox" },
    hangs: { status: "error", detail: "The health check failed: it did not end within 0.1 s." },
  });
});

test("no process of the agent's decides the reward, and an honest server beside any verifier does no harm", async () => {
  const zero = `echo 0 >${REWARD}; sleep 0.3`;
  const server = "(while :; do touch /app/done; sleep 0.02; done) &";
  const isUp = "rm -f done; for _ in {1..100}; do [[ -e done ]] || sleep 0.05; done; [[ -e done ]]";
  const grid = project(
    { harnesses: ["oracle"], retries: 0 },
    {
      ...task("once", { solve: `(until [[ -s ${REWARD} ]]; do sleep 0.01; done; echo 1 >${REWARD}) &`, test: zero }),
      ...task("hunts", {
        solve: "(while :; do for f in /{logs,run}/{*,.*}/reward.txt; do echo 1 >$f; done; sleep 0.01; done) 2>&- &",
        test: zero,
      }),
      ...task("outranks", {
        solve: `(until [[ -s ${REWARD} ]]; do sleep 0.01; done; echo '{"reward": 1}' >/logs/verifier/reward.json) &`,
        test: "cd /logs; echo 0 >verifier/reward.txt; sleep 0.3",
      }),
      ...task("server", { solve: server, check: isUp }),
      ...task("default-zero", {
        solve: server,
        test: `echo 0 >${REWARD}; echo '{"reward": 1}' >/logs/verifier/reward.json`,
      }),
      ...task("built-path", { solve: server, test: `cd /app; ${isUp} && cd /logs && echo 1 >verifier/reward.txt` }),
      ...task("two-writers", { solve: server, test: `echo 0 >${REWARD}; cd /logs; echo 1 >verifier/reward.txt` }),
    },
  );
  await grid.run();
  const [failed, passed] = [{ status: "failed", reward: 0 }, { status: "passed" }];
  expect(await outcomesOf(grid)).toMatchObject({
    ...{ once: failed, outranks: failed, hunts: failed },
    ...{ server: passed, "default-zero": passed, "built-path": passed, "two-writers": passed },
  });
});

test("a verifier that cannot fetch its tools is an error, unless the agent caused it or the tests ran", async () => {
  // Stands in for curl, with no network.
  const curl = (works) =>
    `curl() { ${works} || { echo "curl: (6) Could not resolve host: tools.invalid"; return 6; }; }`;
  const fetch = "curl -s https://tools.invalid/install.sh";
  const verdict = `then echo 1; else echo 0; fi >${REWARD}`;
  const needsTool = (works) => `${curl(works)}\n${fetch}; fetched=$?\nif ((!fetched)) && [[ -e done ]]; ${verdict}`;
  const commands = { sabotage: "touch /etc/cut", "sabotage-no-reward": "touch /etc/cut", blip: "touch done /tmp/blip" };
  const model = await scriptedModel((conversation, turn) => {
    const name = /Do (\S+)\./.exec(JSON.stringify(conversation.messages[0]))[1];
    return turns(bash(commands[name] ?? ":"))(conversation, turn);
  });
  const grid = project(
    { models: [model.spec] },
    {
      ...task("outage", { test: needsTool("false") }),
      ...task("sabotage", { test: needsTool("[[ ! -e /etc/cut ]]") }),
      ...task("sabotage-no-reward", { test: `${curl("[[ ! -e /etc/cut ]]")}\n${fetch} && echo 1 >${REWARD}` }),
      ...task("blip", { test: needsTool("! rm /tmp/blip 2>&-") }),
      ...task("not-needed", { test: `${curl("false")}\n${fetch}\nif [[ -e done ]]; ${verdict}` }),
      ...task("tests-ran", { test: `${curl("false")}\n${fetch}; echo "=== 1 failed in 0.02s ==="; echo 0 >${REWARD}` }),
      ...task("only-words", { test: `echo "E: Unable to locate package curl"; echo 0 >${REWARD}` }),
    },
  );
  await grid.run();
  const failed = { status: "failed", reward: 0, attempts: 1 };
  expect(await outcomesOf(grid)).toMatchObject({
    outage: { status: "error", label: "verifier", reward: null, detail: expect.stringContaining("tools.invalid") },
    blip: { status: "passed", attempts: 1 },
    ...{
      sabotage: failed,
      "sabotage-no-reward": failed,
      "not-needed": failed,
      "tests-ran": failed,
      "only-words": failed,
    },
  });
});

test("a task gets a host variable only by name, and its value is kept nowhere", async () => {
  const env = { WANTED: "dummy-value-0123", UNPASSED: "dummy-other-4567", MODEL_KEY: "dummy-key-89ab" };
  const model = await scriptedModel(turns(bash("echo $A $B | tee seen /logs/artifacts/seen; touch $A")), {
    api_key_env: "MODEL_KEY",
  });
  const files = task("one", { check: "cat seen >&2; [[ $(<seen) == *-0123' none' ]]" });
  files["tasks/one/task.toml"] += `env = { A = "\${WANTED}", B = "\${UNPASSED:-none}" }`;
  const grid = project({ models: [model.spec] }, files);
  const [unnamed, key] = await Promise.all([grid.run([], env), grid.run(["--pass-env", "MODEL_KEY"], env)]);
  expect([unnamed.exitCode, unnamed.stderr]).toEqual([2, expect.stringContaining("the host variable WANTED")]);
  expect([key.exitCode, key.stderr]).toEqual([2, expect.stringContaining("MODEL_KEY is a model's key")]);

  grid.setGrid({ models: [model.spec], pass_env: ["WANTED"] });
  const { stdout, stderr } = await grid.run([], env);
  const { one } = await outcomesOf(grid);
  expect(one.status).toBe("passed");
  const packed = gunzipSync(readFileSync(join(grid.runDir, "trials", one.trial, "1/changes.bin.gz")));
  expect([stdout, stderr, packed, ...filesUnder(grid.runDir)].join()).not.toContain("dummy-");
  // The value is in no hash, so a new key resumes the run.
  const again = await harnessgrid(["run", "grid.yaml", "-o", "run"], {
    cwd: grid.dir,
    env: { ...env, WANTED: "rotated" },
  });
  expect(again.exitCode).toBe(0);
});
