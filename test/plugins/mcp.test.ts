import { describe, expect, test } from "vitest";
import { PLACES } from "../../adapters/cli-harness.ts";
import { filesUnder } from "../support/cli.ts";
import { scriptedModel, task, turns } from "../support/grids.ts";
import {
  call,
  expectEachExtendsTheLast,
  hasNode,
  matching,
  mcpServerSource,
  opening,
  resultsIn,
  runProfile,
  SANDBOX,
  withProfile,
} from "./support.ts";

const server = (env = {}) => ({ command: PLACES.node, args: ["/app/server.cjs"], env });
const files = (options = {}) => ({
  ...task("one", { dockerfile: "COPY server.cjs /app/", ...options }),
  "tasks/one/environment/server.cjs": mcpServerSource(),
});

describe.runIf(hasNode)("MCP servers", () => {
  test("over stdio, HTTP and SSE are reached inside a sandbox that has no network", async () => {
    const [url, headers] = ["http://127.0.0.1:8931", { "x-secret": "sesame" }];
    const mcp_servers = {
      pipe: server({ PORT: 8931, GREETING: "hello", SAVE_TO: "/app/saved" }),
      web: { url: `${url}/mcp`, headers },
      old: { type: "sse", url: `${url}/sse`, headers },
      modern: server({ LEGACY: "reject" }),
    };
    const steps = [
      ...["pipe", "web", "old", "modern"].map((name) => [call(`mcp__${name}__add`, { a: 1, b: 2 }), "3"]),
      [call("mcp__old__who_am_i_HASH"), "/app hello sesame"],
      [call("mcp__pipe__count"), "1"],
      [call("subagent", { prompt: "Count." }), "The count is 2."],
      [call("mcp__pipe__add", { a: "one" }), /^Error: .*expected number/s],
      [call("mcp__web__fail"), "Error: It broke."],
      [call("mcp__web__picture"), "[image, not shown: image/png]"],
      [call("mcp__web__flood"), /^x{32000}\n\[2936000 bytes left out\]\nx{32000}$/],
      [call("mcp__web__hang"), /^Error: .*timed out/],
      [call("mcp__modern__die"), /^Error: .*closed/],
      [call("mcp__modern__count"), /^Error: /],
      [call("mcp__web__count"), "3"],
    ];
    const script = (conversation, turn) => {
      if (opening(conversation).endsWith("Count.")) {
        return turn === 0 ? call("mcp__pipe__count") : { text: `The count is ${resultsIn(conversation)}.` };
      }
      const renamed = conversation.tools.find(({ name }) => /^mcp__old__who_am_i_\w{6}$/.test(name));
      return turn === 4 ? call(renamed.name) : (steps[turn]?.[0] ?? { text: "Done." });
    };
    const { trial, asked, requests, results, kept } = await runProfile(
      { extends: "minimal", plugins: { subagent: {}, mcp: { timeout_sec: 8 } }, mcp_servers },
      script,
      { sandbox: SANDBOX, files: files({ check: "[[ $(</app/saved) == 3 ]]" }) },
    );
    expect(trial.status, trial.detail).toBe("passed");
    expect(results).toEqual(steps.map(([, result]) => matching(result)));
    expect(asked[0].system).toContain("mcp__web tools:\nAdd before you count.");
    expect(asked[0].tools).toContainEqual(expect.objectContaining({ name: "mcp__pipe__add", description: "Adds." }));
    expect(kept("mcp-pipe.log")).toBe("A line for the log.\n");
    expectEachExtendsTheLast(requests.filter(({ conversation }) => opening(conversation) === "Do one."));
  });

  test("that a task names need no plugin, and are typed in code mode", async () => {
    const toml = `[[environment.mcp_servers]]\nname = "own"\ntransport = "stdio"\ncommand = "${PLACES.node}"\nargs = ["/app/server.cjs"]`;
    const code = "return (await tools.mcp__own__add({ a: 2, b: 3 })).sum + 1";
    const { asked, results, trial } = await runProfile({ extends: "code" }, turns(call("run_code", { code })), {
      files: { ...files(), "tasks/one/task.toml": `[environment]\nnetwork_mode = "no-network"\n${toml}` },
    });
    expect(results, trial.detail).toEqual(["6"]);
    expect(asked[0].system).toContain("}): Promise<{\n    sum: number;\n  }>;");
  });

  test("on the host's loopback are out of reach", async () => {
    const onHost = await scriptedModel(turns());
    const profile = { plugins: { mcp: { start_timeout_sec: 1.5 } }, mcp_servers: { host: { url: onHost.origin } } };
    const { trial, asked } = await runProfile(profile, turns());
    expect(trial).toMatchObject({
      label: "setup",
      detail: matching(/server host did not start: .*(ECONNREFUSED|no answer)/),
    });
    expect(asked).toEqual([]);
  });
});

test("a server that does not start is a fault of the set-up, and costs no request", async () => {
  const model = await scriptedModel(turns());
  const profile = (args, start_timeout_sec) =>
    JSON.stringify({
      plugins: { mcp: { start_timeout_sec } },
      mcp_servers: { s: { command: args[0], args: args.slice(1) } },
    });
  const grid = withProfile(
    { mcp_servers: { s: { command: "no-such-program" } } },
    { models: [model.spec], profiles: ["./crash.yaml", "./mute.yaml", "./own.yaml"] },
    {
      "crash.yaml": profile(["bash", "-c", `printf '%s\\n' "$0" "no database" >&2; exit 4`, `\${LONG_KEY}`], 30),
      "mute.yaml": profile(["bash", "-c", "cat >/dev/null"], 1),
    },
  );
  const { exitCode, stderr } = await grid.run([], { LONG_KEY: "hush\n".repeat(200) });
  expect(exitCode).toBe(3);
  expect(stderr + filesUnder(grid.runDir)).not.toContain("hush");
  expect(await grid.sql("select label, detail from trials order by profile")).toEqual(
    [/\[LONG_KEY\] no database \(exit code 4\)/, /no answer|timed out/, /no-such-program: not found/].map((it) => ({
      label: "setup",
      detail: matching(it),
    })),
  );
  expect(model.requests).toEqual([]);
});
