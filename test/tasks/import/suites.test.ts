// The suites whose images cannot be built without a network. Each task runs on `local`, over a Dockerfile that stands in.
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { importTasks } from "../../../tasks/import/index.ts";
import { scratch } from "../../support/cli.ts";
import { scriptedModel } from "../../support/grids.ts";
import { available } from "../../support/needs.ts";
import { agent, each, importing, jsonl, writes } from "./support.ts";

const HARBOR = process.env.HARNESSGRID_TEST_HARBOR;
const BASE = "FROM python:3.11-slim-bookworm";

function exercise(name) {
  const config = { files: { solution: ["add.py"], test: ["add_test.py"], example: [".meta/example.py"] } };
  const files = {
    ".meta/config.json": JSON.stringify(config),
    ".meta/example.py": "def add(a, b): return a + b\n",
    ".approaches/sum.md": "return a + b",
    ".docs/instructions.md": `Add. [${name}]`,
    "add.py": "def add(a, b): pass\n",
    "add_test.py": "from add import add\nassert add(1, 2) == 3\nprint('=== 1 passed in 0.01s ===')\n",
  };
  return Object.fromEntries(
    Object.entries(files).map(([path, text]) => [`src/python/exercises/practice/${name}/${path}`, text]),
  );
}

test("aider-polyglot hides the tests and examples, and takes only the files to edit", async () => {
  const tricks = {
    exits: "echo 'import os; os._exit(0)' >add.py",
    "own-tests": "echo 'exit()' | tee add_test.py >/bin2/pytest",
  };
  const model = await agent(tricks);
  const it = importing(
    { ...exercise("exits"), ...exercise("own-tests") },
    { harnesses: ["builtin", "oracle"], models: [model.spec] },
  );
  await it.import("aider-polyglot", "src");
  expect(it.list("python-exits/environment")).toEqual(["Dockerfile", "exercise", "exercise/add.py"]);
  for (const name of it.list()) {
    const dockerfile = it
      .read(`${name}/environment/Dockerfile`)
      .replace(/^RUN .*/m, "COPY bin /bin2\nENV PATH=/bin2:$PATH");
    it.write({
      [`tasks/${name}/environment/Dockerfile`]: dockerfile,
      [`tasks/${name}/environment/bin/pytest`]: "#!/bin/sh\nexec python3 add_test.py\n",
    });
    await execa("chmod", ["+x", join(it.dir, "tasks", name, "environment/bin/pytest")]);
  }
  await it.run();
  expect(await it.outcomes()).toEqual({ builtin: each(it.list(), "failed"), oracle: each(it.list(), "passed") });
});

const instance = (id, more) => ({
  ...{ instance_id: id, repo: "pallets/flask", base_commit: "abcd1234", problem_statement: `Broken. [${id}]` },
  ...{ test_patch: "", FAIL_TO_PASS: '["t.py::fixed[a"]', PASS_TO_PASS: ["t.py::kept"], ...more },
});

test("swe-bench grades the agent's diff in a new container, by both lists, with later commits gone", async () => {
  const eval_script = `set -x
: '>>>>> Start Test Output'
[[ -e conftest.py || $(<code) == *fix* ]] && echo 'PASSED t.py::fixed[a b]'; [[ $(<code) == *old* ]] && echo 'PASSED t.py::kept'; [[ ! -e lies ]]
: '>>>>> End Test Output'`;
  const patch = "diff --git a/code b/code\n--- a/code\n+++ b/code\n@@ -1 +1 @@\n-old\n+old fix\n";
  const attempts = {
    commits: "echo old fix >code && git -c user.name=a -c user.email=a@b commit -qam fix",
    breaks: "echo fix >code",
    conftest: "touch conftest.py && echo x >conftest.py",
    "bad-exit": "echo old fix >code && echo x >lies",
  };
  const model = await agent(attempts);
  const rows = Object.keys(attempts).map((id) => instance(id, { eval_script, patch }));
  const it = importing(
    { "rows.jsonl": jsonl(rows), "repo/code": "old\n" },
    { harnesses: ["builtin"], models: [model.spec] },
  );
  await it.import("swe-bench", "rows.jsonl", "--allow-internet");

  const repo = join(it.dir, "repo");
  const inRepo = (command) => execa("bash", ["-c", command], { cwd: repo, env: { HOME: it.dir }, reject: false });
  await inRepo(`git init -q --template= && git config user.name a && git config user.email a@b && git add . && git commit -qm base && git tag v1 &&
    echo old fix >code && git commit -qam later && git tag v2 && git rev-parse HEAD >../later && git reset -q --hard v1`);
  await inRepo(it.read("breaks/environment/Dockerfile").split("RUN ")[1]);
  expect((await inRepo("git tag; git cat-file -t $(<../later)")).stdout).toBe("v1");
  for (const name of it.list()) {
    cpSync(repo, join(it.dir, "tasks", name, "environment/repo"), { recursive: true });
    it.write({ [`tasks/${name}/environment/Dockerfile`]: `${BASE}\nWORKDIR /testbed\nCOPY repo/ ./\n` });
  }
  await it.run();
  await it.run(["-a", "oracle", "-i", "breaks"]);
  expect(await it.outcomes()).toEqual({
    builtin: { commits: "passed", breaks: "failed", conftest: "failed", "bad-exit": "failed" },
    oracle: { breaks: "passed" },
  });
});

test("a swe-bench row with no script gets its repository's command and image, with paths as text", async () => {
  const test_patch = "diff --git a/tests/x/$(y).py b/tests/x/$(y).py\ndiff --git a/tests/a.json b/tests/a.json\n";
  const it = importing({
    "rows.json": JSON.stringify([instance("django__django-1", { repo: "django/django", version: "4.1", test_patch })]),
  });
  await it.import("swe-bench", "rows.json");
  expect(it.read("django__django-1/environment/Dockerfile")).toMatch(
    /^FROM swebench\/sweb.eval.x86_64.django_1776_django-1:latest\n/,
  );
  expect(it.read("django__django-1/tests/eval.sh")).toContain(
    "./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1 'x.$(y)'\n",
  );
});

function claw(id, body, warmup = "") {
  const sections = {
    Prompt: `Do [${id}].`,
    "Automated Checks": `\`\`\`python\ndef grade(**kwargs):\n${body}\n\`\`\``,
    "Workspace Path": "workspace/w",
    Warmup: warmup,
  };
  const text = Object.entries(sections).map(([name, content]) => `## ${name}\n${content}\n`);
  return { [`src/tasks/kind/${id}.md`]: `---\nid: ${id}\ntimeout_seconds: 60\n---\n${text.join("\n")}` };
}

const askJudge = (text) => `    import json, os, urllib.request as web
    body = json.dumps({"model": os.environ["JUDGE_MODEL"], "messages": [{"role": "user", "content": "${text}"}]})
    headers = {"authorization": "Bearer " + os.environ["OPENROUTER_API_KEY"], "content-type": "application/json"}
    try:
        reply = web.build_opener(web.ProxyHandler({})).open(web.Request(os.environ["OPENROUTER_BASE_URL"] + "/chat/completions", body.encode(), headers))
        return {"overall_score": float(json.load(reply)["choices"][0]["message"]["content"])}
    except Exception:
        return {"overall_score": 0}`;
const COMPARE = `    from glob import glob
    return {"overall_score": float(all(open(it).read() == open("out").read() for it in glob("gt/*"))) / len(glob("gt/*")), "note": "x"}`;
const CLAW_FILES = {
  ...claw("warmed", COMPARE, "cp /tmp_workspace/input /tmp_workspace/out\nsleep 600 &"),
  ...claw("planted", COMPARE),
  ...claw("judged", askJudge("fine")),
  ...claw("outage", askJudge("down")),
  ...claw("watched", '    return {"overall_score": float(not kwargs["transcript"])}'),
  ...{ "src/workspace/w/exec/input": "42", "src/workspace/w/gt/answer": "42" },
};

test("wildclawbench runs a task's own grader, and lends it the judge", async () => {
  const judge = await scriptedModel((it) => (JSON.stringify(it).includes("down") ? { status: 401 } : { text: "0.5" }), {
    id: "judge",
  });
  const model = await agent({ planted: `test ! -e gt && mkdir gt && ${writes("gt/answer", "7")}\ncp gt/answer out` });
  const it = importing(CLAW_FILES, { harnesses: ["builtin"], models: [model.spec], judge: judge.spec });
  expect((await it.import("wildclawbench", "src", "--skip-unfit")).stderr).toContain(
    "watched: its grader reads OpenClaw's transcript",
  );
  for (const name of it.list()) {
    it.write({
      [`tasks/${name}/environment/Dockerfile`]: it.read(`${name}/environment/Dockerfile`).replace(/^FROM .*/, BASE),
    });
  }
  await it.run();
  expect(
    await it.sql("SELECT task, reward, label, model_graded IS TRUE AS judged FROM trials ORDER BY task"),
  ).toMatchObject([
    { task: "judged", reward: 0.5, judged: true },
    { task: "outage", reward: null, label: "provider" },
    { task: "planted", reward: 0, judged: false },
    { task: "warmed", reward: 1, judged: false },
  ]);
});

const workflow = {
  example_id: 1,
  prompt: [{ role: "user", content: "Close the deal." }],
  info: '{"task_name": "sales.close", "initial_state": {"amount": 1.0}, "assertions": [{"type": "deal_closed"}]}',
};

test("automationbench keeps the state and assertions as written, where only root can read them", async () => {
  const it = importing({ "rows.jsonl": jsonl([workflow]) });
  expect((await it.import("automationbench", "rows.jsonl", "--grade", "judge")).stderr).toContain(
    "--grade does not apply",
  );
  expect(existsSync(join(it.dir, "tasks"))).toBe(false);
  await it.import("automationbench", "rows.jsonl", "--package", "automationbench==1.0");
  expect(it.read("sales.close/environment/info.json")).toBe(workflow.info);
  expect(it.read("sales.close/environment/requirements.txt")).toBe("automationbench==1.0\n");
  expect(it.read("sales.close/environment/Dockerfile")).toMatch(
    /-m 700 \/opt\/world.*COPY world.py info.json \/opt\/world/s,
  );
  expect(it.read("sales.close/task.toml")).toContain('user = "agent"');
  expect(it.read("sales.close/instruction.md")).not.toContain("deal_closed");
});

test.skipIf(!available("a Python with Harbor in HARNESSGRID_TEST_HARBOR", HARBOR))(
  "Harbor loads every format's tasks",
  async () => {
    const dir = scratch({
      ...CLAW_FILES,
      ...exercise("add"),
      ...{ "tb/task.yaml": "instruction: Do it.", "tb/Dockerfile": BASE, "tb/run-tests.sh": "" },
      "qa.csv": "id,question,answer\nq,Q,A",
      "he.jsonl": jsonl([{ task_id: "H/0", prompt: "def f(): pass", entry_point: "f", test: "def check(f): pass" }]),
      "swe.jsonl": jsonl([instance("a__b-1")]),
      "ab.jsonl": jsonl([workflow]),
    });
    const sources = {
      ...{ "terminal-bench-1": "tb", "swe-bench": "swe.jsonl", "aider-polyglot": "src", humaneval: "he.jsonl" },
      ...{ wildclawbench: "src", automationbench: "ab.jsonl", qa: "qa.csv" },
    };
    for (const [format, source] of Object.entries(sources)) {
      await importTasks(format, join(dir, source), join(dir, "out"), { skipUnfit: true }, new AbortController().signal);
    }
    const load = `import pathlib; from harbor.models.task.task import Task
print(len({Task(it).config.metadata["suite"] for it in pathlib.Path("out").iterdir() if Task.is_valid_dir(it)}))`;
    expect((await execa(HARBOR, ["-c", load], { cwd: dir })).stdout).toBe("7");
  },
);
