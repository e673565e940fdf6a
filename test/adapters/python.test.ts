import { describe, expect, test } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { project, scriptedModel } from "../support/grids.ts";
import { hasDocker, SANDBOXES } from "../support/sandboxes.ts";
import { calls, loadRows, playing } from "./row.ts";
import { isInstalled, keptFile, runTask, tokensOf } from "./trials.ts";

const rows = Object.fromEntries((await loadRows()).map((row) => [row.name, row]));

const attempt = (name, steps, options) =>
  runTask({
    harnesses: [name],
    sandbox: SANDBOXES.at(-1),
    base: "standard",
    script: playing(rows[name], ...steps),
    ...options,
  });

for (const { name, adapter } of Object.values(rows).filter((row) => row.adapter.registry === "pypi" && !row.own)) {
  describe.skipIf(!isInstalled(name))(name, () => {
    test.skipIf(!hasDocker)("needs nothing of the image, and its commands have the task's variables", async () => {
      const { run, trial } = await attempt(name, ["env > /logs/agent/variables"], {
        instruction: "/help [/bold] is not a command.",
        dockerfile: `RUN rm -f /usr/bin/python3* /usr/bin/git && echo 'raise SystemExit' | tee json.py > sitecustomize.py
ENV PYTHONPATH=/app PYTHONHOME=/absent XDG_CACHE_HOME=/cache OPENAI_API_KEY=task OPENAI_API_BASE=http://127.0.0.1:9`,
      });
      expect(trial.status).toBe("passed");
      const variables = keptFile(run, "variables").split("\n");
      const tasks = ["PYTHONPATH=/app", "PYTHONHOME=/absent", "XDG_CACHE_HOME=/cache", "OPENAI_API_KEY=task"];
      expect(variables).toEqual(expect.arrayContaining([...tasks, "HOME=/root"]));
      expect(variables.filter((it) => /harnessgrid|proxy|^(LC_|LITELLM|LLM_|MSWEA|OPENJIUWEN)/i.test(it))).toEqual([]);
    });

    test("takes the harness's own route for a DeepSeek model of the catalogue", async () => {
      const upstream = await scriptedModel(playing(rows[name], "touch done"));
      const models = [{ ...upstream.spec, id: "deepseek/deepseek-v4-pro", api_key_env: "DUMMY_KEY" }];
      const grid = project({ harnesses: [name], models });
      await grid.run([], { DUMMY_KEY: "dummy" });
      expect(await grid.sql("SELECT status, translated FROM trials")).toEqual([
        { status: "passed", translated: false },
      ]);
      // DeepSeek refuses a tool call that comes back without its reasoning.
      const history = JSON.stringify(upstream.requests.at(-1).conversation.messages);
      expect(history.includes("One command will do.")).toBe(!rows[name].cannot?.seeOutput);
    });

    test.each(adapter.protocols.slice(1))("speaks %s with no translation", async (protocol) => {
      const { trial, requests } = await attempt(name, ["touch done"], { protocol, check: "[[ -e /app/done ]]" });
      expect(trial).toMatchObject({ status: "passed", translated: false, ...tokensOf(requests) });
    });
  });
}

describe.skipIf(!isInstalled("aider"))("aider", () => {
  test("sees a file that the instruction names outside a repository, edits it and pays for the commit", async () => {
    const edit = "notes.txt\n```\n<<<<<<< SEARCH\nthe old line\n=======\nthe new line\n>>>>>>> REPLACE\n```\n";
    const isCommit = ({ messages }) => textOf(messages.at(-1).parts).includes("# Diffs:");
    const { trial, requests } = await attempt("aider", [], {
      // It needs git, which the host has and the tests' image has not.
      sandbox: "local",
      instruction: "Mend notes.txt",
      files: { "task/environment/notes.txt": "the old line\n" },
      dockerfile: "COPY notes.txt .",
      script: (conversation) => ({ text: isCommit(conversation) ? "Mend the notes" : edit }),
      check: "[[ $(< /app/notes.txt) == 'the new line' ]]",
    });
    expect(JSON.stringify(requests[0].conversation.messages)).toContain("the old line");
    expect(isCommit(requests.at(-1).conversation)).toBe(true);
    expect(trial).toMatchObject({ status: "passed", ...tokensOf(requests) });
  });
});

describe.skipIf(!isInstalled("openjiuwen"))("openjiuwen", () => {
  test("goes on after a refused picture, a question and an edit that needs approval", async () => {
    const question = {
      question: "Which?",
      header: "Choice",
      options: ["a", "b"].map((label) => ({ label, description: label })),
    };
    const steps = [
      calls("ask_user", { questions: [question] }),
      calls("write_file", { file_path: "first", content: "written" }),
      "cp first second",
    ];
    const aside = (conversation) => rows.openjiuwen.aside(conversation) && { status: 400 };
    const { trial, requests } = await attempt("openjiuwen", [], {
      script: playing({ ...rows.openjiuwen, aside }, ...steps),
      check: "[[ $(< /app/second) == written ]]",
    });
    expect(JSON.stringify(requests.at(-1).conversation.messages)).toContain("Nobody is here to answer");
    expect(trial.status).toBe("passed");
  });
});
