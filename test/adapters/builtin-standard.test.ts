import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { extrasFor, NODE } from "../../adapters/builtin/needs.ts";
import { web } from "../../adapters/builtin/plugins/web.ts";
import { textOf } from "../../gateway/protocols/parts.ts";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { loadProfile } from "../../profiles/load.ts";
import { STANDARD_PLUGINS } from "../../profiles/plugins/standard.ts";
import { findTasks } from "../../tasks/find.ts";
import { hasNode } from "../plugins/support.ts";
import { scratch } from "../support/cli.ts";
import { bash, project, scriptedModel, task, toolResults, turns } from "../support/grids.ts";
import { hasDocker, OWN_ADDRESS, SANDBOXES } from "../support/sandboxes.ts";
import { call, expectResults } from "./builtin-trial.ts";

const STANDARD = { profiles: ["standard"] };

/** A task whose work directory holds these files. */
function taskWith(files, options = {}) {
  const inContext = Object.entries(files).map(([path, text]) => [`tasks/one/environment/files/${path}`, text]);
  return { ...task("one", { dockerfile: "COPY files /app", ...options }), ...Object.fromEntries(inContext) };
}

test.each(SANDBOXES)("on %s, the file, search and shell tools do what they say, whatever they are given", (sandbox) => {
  const edit = (file_path, old_string, new_string, more) =>
    call("edit", { file_path, old_string, new_string, ...more });
  const files = { "src/a.ts": "one\ntwo\ntwo", "src/deep/b c.tsx": "x = 42\n", "dos.txt": "a\r\nb\r\n" };
  return expectResults(
    { ...STANDARD, sandbox },
    [
      [edit("src/a.ts", "one", "1"), "Error: read /app/src/a.ts before you change it."],
      [call("write", { file_path: "src/a.ts", content: "" }), "Error: read /app/src/a.ts before you change it."],
      [call("read", { file_path: "src/a.ts", offset: 2, limit: 1 }), /^ {5}2 {2}two\n.*from offset 3/],
      [edit("src/a.ts", "two", "2"), /^Error: old_string occurs more than once/],
      [edit("/app/src/a.ts", "two", "$& 中", { replace_all: true }), "Edited /app/src/a.ts."],
      [call("read", { file_path: "src/a.ts", limit: null }), "     1  one\n     2  $& 中\n     3  $& 中"],
      [call("read", { file_path: "dos.txt" }), "     1  a\n     2  b"],
      [edit("dos.txt", "a\nb", "c\nd"), "Edited /app/dos.txt."],
      [call("write", { file_path: "new/$(touch oops)'", content: "\tx" }), "Wrote /app/new/$(touch oops)'."],
      [bash("cat dos.txt new/* | od -An -c; cd /tmp; X=1"), "   c  \\r  \\n   d  \\r  \\n  \\t   x"],
      [bash("pwd; echo X=$X; cat; exit 3"), "/app\nX=\n[exit code: 3]"],
      [call("glob", { pattern: "*.{ts,tsx}" }), "src/a.ts\nsrc/deep/b c.tsx"],
      [call("glob", { pattern: "deep/b *", path: "src" }), "src/deep/b c.tsx"],
      [call("glob", { pattern: "$(touch oops)" }), "(nothing found)"],
      [call("grep", { pattern: "\\d{2}|中", include: "*.tsx" }), "src/deep/b c.tsx:1:x = 42"],
      [call("grep", { pattern: "(" }), /^Error: grep: missing closing parenthesis/],
      [
        bash("mkdir many; touch many/{1..101}; seq 9000 >long; printf '\\0\\377' | tee raw; ls oops"),
        /^.\ufffd.*No such/,
      ],
      [call("glob", { pattern: "many/*" }), /^(many\/\d+\n){100}\[There are more than 100/],
      [call("read", { file_path: "long" }), /2000\n\[The file goes on. Read on from offset 2001.\]$/],
      [call("read", { file_path: "raw" }), "Error: /app/raw is not text. Use bash for it."],
      [call("read", { file_path: "/dev/zero" }), "Error: there is no regular file at /dev/zero."],
      [call("bash", { command: "echo early; sleep 60", timeoutMs: 3000 }), "early\n[killed after 3 seconds]"],
      [
        call("bash", { command: "until [ -e go ]; do sleep 0.05; done; echo late", run_in_background: true }),
        "Started job 1.",
      ],
      [call("bash", { command: "sleep 60", run_in_background: true }), "Started job 2."],
      [call("job_output", { job_id: 1 }), "[running]"],
      [call("write", { file_path: "go", content: "" }), "Wrote /app/go."],
      [call("job_output", { job_id: "1", wait: true }), "late\n[exit code: 0]"],
      [call("job_kill", { job_id: "2" }), "Job 2 has ended."],
      [call("job_list", {}), /^1 \[exit code: 0\] until.*\n2 \[exit code: 137\] sleep 60$/],
      [
        bash("seq 30000"),
        /^1\n2\n.{24000,25000}168893 bytes are in \/var\/harnessgrid\/results\/\w+\.txt.{24000,25000}30000$/s,
      ],
      [bash("sed -n 15000p /var/harnessgrid/results/*"), "15000"],
      [call("plan", { plan: "Wait." }), "Noted. Go ahead."],
      [call("todo_write", { todos: [{ content: "a", status: "pending" }] }), /1 pending, 0 in_progress/],
      ...[1, 2].map(() => [bash("echo same"), "same"]),
      [bash("echo same"), /^same\n\n\[You have made this same call 3 times/],
      [bash("echo same"), "same"],
    ],
    taskWith(files),
  );
});

test("instruction files and skills follow the task, once each and within their limit", async () => {
  const files = {
    "AGENTS.md": "\ufeffUse tabs.\r\n",
    "CLAUDE.md": "Use tabs.\n",
    "CLAUDE.local.md": "é".repeat(40_000),
    ".claude/skills/tidy/SKILL.md":
      "---\r\nname: tidy-up\r\ndescription: >\r\n  Tidies\r\n  things.\r\n---\r\nSweep first.\r\n",
  };
  const profile = {
    "p.yaml": "instructions: Answer in French.\nskills: [./mine]",
    "mine/SKILL.md": "---\nname: mine\ndescription: Mine.\n---\nHi.",
  };
  const { model } = await expectResults(
    { profiles: ["./p.yaml"] },
    [
      [call("skill", { name: "tidy-up" }), "Its files are in /app/.claude/skills/tidy.\n\nSweep first."],
      [call("skill", { name: "mine" }), /Hi\.$/],
    ],
    { ...taskWith(files), ...profile },
  );
  const { system, messages } = model.requests[0].conversation;
  const opening = textOf(messages[0].parts);
  expect(system).toMatch(/work directory is \/app.*Answer in French\.$/s);
  expect(opening).toMatch(/^Do one\..*## \/app\/AGENTS\.md.*- mine: Mine\.\n- tidy-up: Tidies things\.$/s);
  expect(opening).not.toContain("/app/CLAUDE.md");
  expect(opening.match(/é/g)).toHaveLength(32_768);
});

test("each plugin, added alone, changes what crosses the wire", async () => {
  // The web needs a network, and has a test of its own.
  const add = Object.keys(STANDARD_PLUGINS).filter((id) => !/^(persistent-bash|str-replace-editor|web)$/.test(id));
  const configured = add.map((id) => (id === "compaction" ? { compaction: { context_tokens: 14_000 } } : id));
  const model = await scriptedModel(turns(bash("seq 30000"), bash("seq 30000"), bash("seq 30000")));
  const files = taskWith({ "AGENTS.md": "Be brief.", ".agents/skills/s/SKILL.md": "Do it." });
  await project({ models: [model.spec], ablate: { base: "minimal", add: configured } }, files).run();
  const last = model.requests.map(({ conversation }) => conversation).filter(({ messages }) => messages.length === 7);
  const seen = new Set(
    last.map(({ system, tools, messages }) =>
      JSON.stringify([system, tools, messages]).replace(/"(id|callId)":"[^"]*"/g, ""),
    ),
  );
  expect(seen.size).toBe(add.length + 1);
});

test("each request extends the last byte for byte until a compaction, which keeps the prompt, tools and task", async () => {
  await Promise.all(
    PROTOCOL_NAMES.map(async (protocol) => {
      let turn = 0;
      const script = ({ messages }) => {
        if (textOf(messages.at(-1).parts).includes("nearly full")) return { text: "So far: counted." };
        return ++turn <= 14 ? { reasoning: "On.", ...bash(`seq ${turn}000 ${turn}400`) } : { text: "Done." };
      };
      const model = await scriptedModel(script, { protocol, compat: { context_window: 9_000 } });
      const grid = project({ ...STANDARD, models: [model.spec] });
      await grid.run();

      // Anthropic's cache marks move with the conversation, and are no part of what is cached.
      const wire = model.requests.map(({ body }) => {
        const { messages, input, contents, system, instructions, systemInstruction, tools } = body;
        const text = JSON.stringify([system, instructions, systemInstruction, tools, messages ?? input ?? contents]);
        return text.replaceAll(',"cache_control":{"type":"ephemeral"}', "").slice(0, -2);
      });
      const summary = wire.findIndex((text) => text.includes("nearly full"));
      expect(
        wire.findLastIndex((text) => text.includes("nearly full")),
        protocol,
      ).toBe(summary);
      const breaks = wire.flatMap((text, index) => (index > 0 && !text.startsWith(wire[index - 1]) ? [index] : []));
      expect(breaks, protocol).toEqual([summary, summary + 1]);
      const upTo = (text, mark) => text.slice(0, text.indexOf(mark));
      expect(upTo(wire[summary + 1], "Do one.")).toBe(upTo(wire[0], "Do one."));
      expect(wire[summary + 1]).toMatch(/Do one\..*So far: counted\./);
      expect(wire[summary + 1].length).toBeLessThan(wire[summary - 1].length / 2);
      const [asked, before] = [model.requests[summary], model.requests[summary - 1]].map(
        (it) => it.conversation.messages,
      );
      expect(asked.slice(0, -2)).toEqual(before.slice(0, asked.length - 2));
      const counts = "SELECT turns, tool_calls, (SELECT count(*) FROM requests WHERE side) AS side FROM trials";
      expect(await grid.sql(counts)).toEqual([{ turns: 15, tool_calls: 14, side: 1 }]);
    }),
  );
});

test("a window that nobody stated is learnt from the provider's refusal, and the trial goes on", async () => {
  const overflow = { status: 400, body: { error: { message: "This model's maximum context length is 8 tokens." } } };
  const script = (conversation, turn) =>
    JSON.stringify(conversation).length > 100_000
      ? overflow
      : turns(bash("seq 9000"), bash("seq 9001"), bash("touch done"))(conversation, turn);
  const model = await scriptedModel(script);
  const grid = project({ ...STANDARD, models: [model.spec] });
  await grid.run();
  expect(toolResults(model)[0]).toMatch(
    /^1\n.{4000,4100}\[The middle was dropped to save context\.\].{1000,1100}9000$/s,
  );
  expect(await grid.sql("SELECT status FROM attempts")).toEqual([{ status: "passed" }]);
});

test.runIf(hasDocker && hasNode)("the web is reached from the sandbox, where the task has a network", async () => {
  const server = createServer(({ url }, response) => {
    response.writeHead(url === "/gone" ? 404 : 200, { "content-type": "text/html; charset=latin1" });
    response.end(Buffer.from(`<script>no()</script><p>café <a href="http://x/">${url}</a></p>`, "latin1"));
  });
  await once(server.listen(0, "0.0.0.0"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address();
  const origin = `http://${OWN_ADDRESS}:${port}`;
  await expectResults(
    { sandbox: "docker", profiles: ["./p.yaml"] },
    [
      [call("web_fetch", { url: `${origin}/a` }), `HTTP 200 from ${origin}/a\n\ncafé /a [http://x/]`],
      [call("web_fetch", { url: `${origin}/gone` }), /^Error:\s+HTTP 404/],
      [call("web_search", { query: "a&b c" }), /café \/\?q=a%26b%20c/],
      [
        call("web_fetch", { url: `http://127.0.0.1:${port}/` }),
        /^Error: the page could not be fetched: .*ECONNREFUSED/,
      ],
      [call("web_fetch", { url: "file:///etc/passwd" }), /^Error: .*must start with http/],
    ],
    { ...task("one"), "tasks/one/task.toml": "", "p.yaml": `plugins: { web: { search_url: "${origin}/?q={query}" } }` },
  );
});

test.each([
  ['agent.network_mode = "no-network"', []],
  ['agent.network_mode = "public"\nenvironment.network_mode = "no-network"', ["web_fetch", "web_search"]],
  ['environment = { network_mode = "allowlist" }', []],
  ['agent = { network_mode = "allowlist", allowed_hosts = ["pypi.org"] }', ["web_fetch"]],
  ['agent = { network_mode = "allowlist", allowed_hosts = ["*.test"] }', ["web_fetch", "web_search"]],
])("the web's tools follow the agent's own network policy: %s", (toml, names) => {
  const [found] = findTasks("tasks", scratch({ ...task("one"), "tasks/one/task.toml": toml }));
  const { tools = [] } = web({ task: found }, { search_url: "http://search.test/?q={query}" });
  expect(tools.map(({ name }) => name)).toEqual(names);
  expect(extrasFor(loadProfile("standard", "."), found)).toEqual(names.length > 0 ? [NODE] : []);
});

test("a user's own TypeScript plugin adds a tool and wraps calls, and a broken one is no score", async () => {
  const mine = `
    import type { Plugin } from "harnessgrid";
    const plugin: Plugin<{ word: string }> = ({ sandbox }, { word }) => ({
      prompt: "Mine is on.",
      tools: [{
        name: "count", description: "Counts a file's lines.",
        parameters: { $schema: "http://json-schema.org/draft-07/schema#", properties: { path: { type: "string" } }, required: ["path"] },
        run: async ({ path }) => String((await sandbox.exec('wc -l <"$FILE"', { env: { FILE: path } })).output).trim(),
      }],
      aroundCall: async (call, next) => ({ ...(await next(call)), note: word }),
    });
    export default plugin;`;
  const files = {
    ...task("one"),
    "mine.ts": mine,
    "p.yaml": "extends: minimal\nplugins: { ./mine.ts: { word: seen } }",
  };
  const grid = await expectResults(
    { profiles: ["./p.yaml"] },
    [
      [bash("seq 3 >f"), "(no output)\n\nseen"],
      [call("count", { path: "f" }), "3\n\nseen"],
      [call("count", { path: 1 }), /^Error: .*expected string/],
    ],
    files,
  );
  expect(grid.model.requests[0].conversation.system).toMatch(/Mine is on\.$/);
  expect(grid.model.requests[0].conversation.tools.at(-1).parameters).toEqual({
    ...{ type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  });

  const broken = {
    "typo.ts": "export default () => ({ aroundcall() {} })",
    "throws.ts": "export default () => new (class { #none = null; onStop() { this.#none.x } })()",
    "silent.ts": "export default () => ({ async aroundCall(call, next) { await next(call) } })",
  };
  const add = Object.keys(broken).map((file) => `./${file}`);
  const others = project(
    { models: [grid.model.spec], ablate: { base: "minimal", add }, retries: 0 },
    { ...task("one"), ...broken },
  );
  await others.run();
  expect(await others.sql("SELECT label, detail FROM trials WHERE status = 'error' ORDER BY profile")).toEqual([
    { label: "setup", detail: "In the plugin silent, aroundCall returned undefined, which has no `text`." },
    { label: "setup", detail: expect.stringMatching(/^A plugin failed: Cannot read/) },
    { label: "setup", detail: expect.stringMatching(/^The plugin typo did not load: .*"aroundcall"/) },
  ]);
});
