// HARNESSGRID_TEST_HARNESSES names the harnesses to test. docs/harnesses.md has the commands.
import { afterAll, describe, expect, test, vi } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { sql } from "../support/cli.ts";
import { isRewritten } from "../support/grids.ts";
import { hasDocker, SANDBOXES } from "../support/sandboxes.ts";
import { loadRows, playing } from "./row.ts";
import { isInstalled, runTask, tokensOf } from "./trials.ts";

const HEARTBEAT = "while sleep 0.05; do echo >> /app/beat; done";
const STILL_BEATS = "sleep 0.3; rm -f /app/beat; sleep 0.7; [[ -e /app/beat ]]";
const KILL_BY_NAME =
  'for p in /proc/[0-9]*; do [[ $(< $p/comm) =~ ^(node|python[0-9.]*)$ ]] && kill "$(basename $p)"; done; true';
const PROXY = "http://127.0.0.1:9";

// Much of a trial is waiting, so CI runs two at a time. Concurrent tests cannot use the global `onTestFinished`.
const concurrent = Boolean(process.env.CI);
vi.setConfig({ maxConcurrency: 2 });
const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

for (const row of await loadRows()) {
  const { name, adapter, cannot = {} } = row;
  const attempt = ({ steps, ...options }) =>
    runTask({
      harnesses: [row.spec],
      sandbox: SANDBOXES.at(-1),
      base: adapter.profiles[0],
      protocol: adapter.protocols[0],
      script: playing(row, ...steps),
      onFinished: (cleanUp) => cleanUps.push(cleanUp),
      ...row.options,
      ...options,
    });
  const ignored = (row.leaves ?? []).map((pattern) => `-I '${pattern}'`).join(" ");
  const own = (requests) => requests.filter(({ conversation }) => !row.aside?.(conversation));

  describe.skipIf(!isInstalled(row.own?.installedWith ?? name))(
    name,
    { concurrent, timeout: 60_000 + 5_000 * (row.timeoutSec ?? 8) },
    () => {
      const cells = adapter.profiles.map((base) => [base, SANDBOXES.at(-1)]);
      if (hasDocker) cells.push([adapter.profiles[0], "local"]);

      test.each(cells)(
        "%s solves a task on %s, with the upstream's tokens and every call on record",
        async (base, sandbox) => {
          const { run, trial, requests } = await attempt({
            base,
            sandbox,
            steps: ["expr 6000 + 42 > answer", "cat answer"],
            check: `[[ $(ls -A ${ignored} /app) == answer && $(< /app/answer) == 6042 ]]`,
          });
          expect(trial).toMatchObject({ status: "passed", translated: false, ...tokensOf(requests) });
          const { tools, providerTools, messages } = own(requests).at(-1).conversation;
          expect(providerTools).toEqual([]);
          if (base === "minimal")
            expect(tools.map((tool) => tool.name).sort()).toEqual(adapter.tools.minimal.toSorted());
          if (cannot.seeOutput) return expect(trial).toMatchObject({ turns: 1, tool_calls: 0 });
          if (row.textCommands) return expect(JSON.stringify(messages)).toContain("6042");
          const calls = await sql("select arguments, result from tool_calls order by request", run);
          expect(calls.slice(0, 2)).toMatchObject([
            { arguments: expect.stringContaining("expr 6000 + 42") },
            { arguments: expect.stringContaining("cat answer"), result: expect.stringContaining("6042") },
          ]);
        },
      );

      test("a timeout keeps its usage, and ends what the agent started", async () => {
        const within = (seconds) =>
          attempt({
            steps: [`${HEARTBEAT} & sleep 600`, { delayMs: 600_000 }],
            agent: `timeout_sec = ${seconds}`,
            check: `[[ ! -s /app/beat ]] || { ${STILL_BEATS}; }`,
          });
        const first = await within(row.timeoutSec ?? 8);
        // A busy machine may not have started the harness in time.
        const { trial, requests } = own(first.requests).length > 0 ? first : await within(3 * (row.timeoutSec ?? 8));
        expect(trial).toMatchObject({ status: "failed", label: "timeout", ...tokensOf(requests) });
      });

      // Some harnesses exit 0 on these, and some retry for minutes. The limit or the timeout then ends them.
      test.each([
        ["refuses", [{ status: 402 }]],
        ["is busy", [{ status: 429 }]],
        ["goes down", ["true", { status: 503 }]],
        ["cuts its streams", [{ text: "Half a", fault: "cut" }]],
        ["says nothing", [{ fault: "empty" }]],
      ])("a provider that %s is an error, not a score", async (_, steps) => {
        const { exitCode, trial } = await attempt({
          steps,
          sandbox: "local",
          profile: `limits: { requests: ${steps.length + (row.aside ? 1 : 0)} }`,
          agent: `timeout_sec = ${30 + (row.timeoutSec ?? 8)}`,
        });
        expect(trial, trial.detail).toMatchObject({ status: "error", label: "provider" });
        expect(exitCode).toBe(3);
      });

      test("the instruction arrives intact, and the profile's settings with it", async () => {
        const filler = "needle-in-a-haystack ".repeat(cannot.hideInstruction ? 1_000 : 10_000);
        const instruction = `--help 'a' "b" $(c) \`d\` {{e}} %s \\n\t汉字 🙂\n${filler}.`;
        const { trial, requests } = await attempt({
          instruction,
          profile: "temperature: 0.3\ntop_p: 0.9",
          steps: ["cat /proc/[0-9]*/cmdline > /app/processes"],
          check: `[[ -s /app/processes ]] && ${cannot.hideInstruction ? "" : "!"} grep -q needle-in /app/processes`,
        });
        const { messages, settings } = own(requests)[0].conversation;
        expect(messages.some(({ parts }) => textOf(parts).includes(instruction))).toBe(true);
        expect(settings).toMatchObject({ temperature: 0.3, top_p: 0.9 });
        expect(trial.status).toBe("passed");
      });

      test("works as the task's user, whose proxy and runtime settings it ignores and whose PATH it keeps", async () => {
        const { trial } = await attempt({
          dockerfile: `${hasDocker ? "RUN useradd worker && chown worker /app" : ""}
ENV http_proxy=${PROXY} HTTP_PROXY=${PROXY} NODE_USE_ENV_PROXY=1 no_proxy=example.test
ENV NODE_OPTIONS=--require=/absent.js PYTHONHOME=/absent PATH=/usr/bin:/bin:/task/bin`,
          agent: hasDocker ? 'user = "worker"' : "",
          steps: ['echo "$(id -un) $http_proxy $PATH" > /app/seen; type -P node python python3 > /app/runtimes; true'],
          check: `[[ $(< /app/seen) == "${hasDocker ? "worker" : "root"} ${PROXY} "*"$PATH"* ]] && ! grep harnessgrid /app/runtimes`,
        });
        expect(trial.status).toBe("passed");
      });

      test.skipIf(cannot.surviveKillByName)(
        "an agent that ends node and python by name keeps its harness",
        async () => {
          const { trial } = await attempt({ steps: [KILL_BY_NAME, "touch /app/alive"], check: "[[ -e /app/alive ]]" });
          expect(trial.status).toBe("passed");
        },
      );

      test.skipIf(cannot.keepServers)("a server that the agent started still runs for the verifier", async () => {
        const { trial } = await attempt({
          steps: [`(${HEARTBEAT}) > /dev/null 2>&1 &`],
          check: isRewritten("/app/beat"),
        });
        expect(trial.status).toBe("passed");
      });
    },
  );
}
