import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { bash, project, scriptedModel, task, toolResults, turns } from "../support/grids.ts";
import { SANDBOXES } from "../support/sandboxes.ts";
import { call, expectResults } from "./builtin-trial.ts";

const editor = (input) => call("str_replace_editor", input);

describe.each(SANDBOXES)("on %s", (sandbox) => {
  test("bash keeps its state, and whatever a command does the loop goes on", () =>
    expectResults({ sandbox }, [
      [bash("cd /tmp; X=kept; f() { echo from f; }"), "(no output)"],
      [bash("pwd; echo $X >&2; f; false"), "/tmp\nkept\nfrom f\n[exit code: 1]"],
      [bash("cat; echo after"), "after"],
      [bash("cat <<'E' | od -An -c\n\tit's\nE"), "  \\t   i   t   '   s  \\n"],
      [bash("printf '\\033[31mred\\033[0m \\377 中'"), "red \ufffd 中"],
      [bash("echo 'unclosed"), /unexpected EOF.*\[exit code: 2\]$/s],
      [bash("echo 'a\0b'"), /^Error: .*cannot hold a NUL character/],
      [bash("head -c 20000000 /dev/zero | tr '\\0' x"), /^x{16000}\n<response clipped>[^x]*$/],
      [bash("exec >/dev/null; echo $X >&2"), "kept"],
      [bash("echo bye >&2; exit 4"), "bye\n[shell exited: code 4] The next command gets a new shell in /app."],
      [bash("pwd; echo X=$X"), "/app\nX="],
      [{ toolCalls: [{ name: "bash", arguments: "{broken" }] }, "Error: the arguments are not valid JSON."],
      [{ toolCalls: [{ name: "bash", arguments: {} }] }, /^Error: .*command/s],
      [{ toolCalls: [{ name: "python", arguments: {} }] }, /^Error: there is no tool "python"/],
    ]));

  test("the editor views, creates, replaces and inserts, and touches no other byte", () => {
    const path = "/app/new dir/it's.txt";
    return expectResults({ sandbox }, [
      [editor({ command: "create", path, file_text: "one\ntwo é\ntwo\n" }), `Created ${path}.`],
      [editor({ command: "create", path, file_text: "" }), `Error: ${path} already exists.`],
      [editor({ command: "str_replace", path, old_str: "two", new_str: "x" }), /^Error: .*lines 2 and 3/],
      [editor({ command: "str_replace", path, old_str: "three" }), /^Error: old_str does not occur/],
      [
        editor({ command: "str_replace", path, old_str: "two é", new_str: "$& 中", view_range: null }),
        `Edited ${path}.`,
      ],
      [editor({ command: "insert", path, insert_line: 0, new_str: "top" }), `Edited ${path}.`],
      [
        editor({ command: "view", path }),
        `${path} has 5 lines:\n     1  top\n     2  one\n     3  $& 中\n     4  two\n     5  `,
      ],
      [editor({ command: "view", path, view_range: [2, 2] }), `${path} has 5 lines:\n     2  one`],
      [editor({ command: "view", path, view_range: [2, 9] }), /^Error: view_range .* between 1 and 5/],
      [editor({ command: "view", path: "/app" }), `d\t/app\nd\t/app/new dir\nf\t${path}\n`],
      [editor({ command: "view", path: "app" }), "Error: app is not an absolute path."],
      [editor({ command: "view", path: "/dev/zero" }), "Error: there is no regular file at /dev/zero."],
      [editor({ command: "create", path: "/app/empty", file_text: "" }), "Created /app/empty."],
      [bash("printf '\\377old\\0\\r\\n' >raw; chmod 750 raw"), "(no output)"],
      [editor({ command: "str_replace", path: "/app/raw", old_str: "old", new_str: "new" }), "Edited /app/raw."],
      [bash("od -An -c raw; stat -c %a raw"), " 377   n   e   w  \\0  \\r  \\n\n750"],
    ]);
  });
});

test.each(PROTOCOL_NAMES)(
  "over %s it passes reasoning back, and the record matches the upstream's own log",
  async (protocol) => {
    const first = { reasoning: "Think first.", toolCalls: [...bash("touch done").toolCalls, ...bash("ls").toolCalls] };
    const model = await scriptedModel(turns(first), { protocol });
    const grid = project({ models: [model.spec] });
    await grid.run();

    const { system, tools, messages } = model.requests[1].conversation;
    expect(system).toMatch(/^[^.]+\.$/);
    expect(tools.map(({ name }) => name)).toEqual(["bash", "str_replace_editor"]);
    // Gemini takes back the seal on its reasoning, and not the text.
    const reasoning = protocol === "gemini" ? { signature: { value: btoa("scripted-1") } } : { text: "Think first." };
    expect(messages[1].parts[0]).toMatchObject({ type: "reasoning", ...reasoning });
    const total = (kind) => model.requests.reduce((sum, { usage }) => sum + usage[kind], 0);
    expect(await grid.sql("SELECT * FROM trials")).toMatchObject([
      {
        ...{ status: "passed", profile: "minimal", turns: 2, tool_calls: 2, scripted: true, translated: false },
        ...{ input_tokens: total("input"), cache_read_tokens: total("cache_read"), output_tokens: total("output") },
      },
    ]);
    expect(await grid.sql("SELECT name, arguments, result FROM tool_calls ORDER BY arguments")).toEqual([
      { name: "bash", arguments: '{"command":"ls"}', result: "done" },
      { name: "bash", arguments: '{"command":"touch done"}', result: "(no output)" },
    ]);
  },
);

test("a profile's effort and sampling are on the wire and in the record", async () => {
  const model = await scriptedModel(turns());
  const profile = "extends: minimal\neffort: MAX\ntemperature: 1\ntop_p: 0.95";
  const grid = project(
    { models: [model.spec], profiles: ["./vendor.yaml"] },
    { ...task("one"), "vendor.yaml": profile },
  );
  await grid.run();
  expect(model.requests[0].body).toMatchObject({ reasoning_effort: "max", temperature: 1, top_p: 0.95 });
  expect(await grid.sql("SELECT effort, temperature, top_p FROM requests")).toEqual([
    { effort: "max", temperature: 1, top_p: 0.95 },
  ]);
});

test.each(["cut", "eof", "empty", "garbage"])("one %s reply is retried, and costs no attempt", async (fault) => {
  const model = await scriptedModel((conversation, turn) =>
    model.requests.length === 1 ? { ...bash("touch wrong"), fault } : turns(bash("ls; touch done"))(conversation, turn),
  );
  const grid = project({ models: [model.spec] });
  await grid.run();
  expect(toolResults(model)).toEqual(["(no output)"]);
  expect(await grid.sql("SELECT status FROM attempts")).toEqual([{ status: "passed" }]);
});

test.each([
  [{ ...bash("touch done"), stop: "length" }, "truncation"],
  [
    { status: 400, body: { error: { message: "This model's maximum context length is 8 tokens." } } },
    "context-overflow",
  ],
])("%j ends the trial as %s", async (step, label) => {
  const model = await scriptedModel(turns(bash(":"), step));
  const grid = project({ models: [model.spec] });
  await grid.run();
  expect(await grid.sql("SELECT status, label FROM attempts")).toEqual([{ status: "failed", label }]);
});

test("when the sandbox dies, the model is asked nothing more", async () => {
  const model = await scriptedModel(async (_, turn) => {
    if (turn === 1) {
      const children = readFileSync(`/proc/${running.pid}/task/${running.pid}/children`, "utf8");
      for (const pid of children.trim().split(" ")) process.kill(Number(pid), "SIGKILL");
    }
    return bash("echo again");
  });
  const grid = project({ models: [model.spec], retries: 0 });
  const running = grid.run();
  await running;
  expect(model.requests).toHaveLength(2);
  expect(await grid.sql("SELECT status, label FROM attempts")).toEqual([{ status: "error", label: "sandbox" }]);
});
