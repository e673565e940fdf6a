import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { bash, project, scriptedModel } from "../support/grids.ts";
import { barrier, canStartEngine, ownEngine, PATIENT } from "./support.ts";

test.runIf(canStartEngine)(
  "a container that is removed or killed, and an engine that restarts, each cost one retry",
  { timeout: 240_000 },
  async () => {
    const engine = await ownEngine();
    onTestFinished(engine.remove, 60_000);
    let isCalm = false;
    const model = await scriptedModel((_, turn) =>
      turn ? { text: "Done." } : bash(isCalm ? "touch done" : "sleep 200"),
    );
    const grid = project({ models: [model.spec], sandbox: "docker", repeats: 2, retries: 3 });
    const running = grid.run([], engine.env);
    const containersOf = async (attempt) => {
      await vi.waitUntil(() => model.requests.length === 2 * attempt, PATIENT);
      return engine.docker("ps", "-q");
    };

    await engine.docker("rm", "-f", ...(await containersOf(1)));
    // As the host's own shortage of memory would, with no word to the engine.
    for (const pid of await engine.docker("inspect", "-f", "{{.State.Pid}}", ...(await containersOf(2)))) {
      process.kill(Number(pid), "SIGKILL");
    }
    await containersOf(3);
    isCalm = true;
    await engine.stop();
    await sleep(1_500);
    await engine.start();

    const { exitCode, stderr } = await running;
    expect(exitCode, stderr).toBe(0);
    const rows = await grid.sql(
      "SELECT list(coalesce(label, status) ORDER BY attempt) AS ends FROM attempts GROUP BY trial",
    );
    expect(rows).toEqual(Array(2).fill({ ends: ["sandbox", "sandbox", "sandbox", "passed"] }));
    expect(await engine.docker("ps", "-aq")).toEqual([]);
  },
);

test.runIf(canStartEngine)(
  "a trial that waits for its turn at the engine is not timed for it",
  { timeout: 240_000 },
  async () => {
    const engine = await ownEngine();
    onTestFinished(engine.remove, 60_000);
    const turns = Number(await engine.docker("info", "-f", "{{.NCPU}}")) + 1;
    const grid = project({ harnesses: ["oracle"], sandbox: "docker", repeats: turns + 1, concurrency: turns + 1 });

    const starts = barrier();
    let held = 0;
    const front = createServer({ allowHalfOpen: true }, (client) => {
      const socket = connect({ path: new URL(engine.env.DOCKER_HOST).pathname, allowHalfOpen: true });
      const holdStarts = async function* (chunks) {
        for await (const chunk of chunks) {
          if (/^POST \S+\/start/.test(chunk) && ++held) await starts.wait;
          yield chunk;
        }
      };
      pipeline(client.iterator({ destroyOnReturn: false }), holdStarts, socket, client).catch(() => client.destroy());
    }).listen(join(grid.dir, "sock"));
    await once(front, "listening");
    onTestFinished(() => void front.close());

    const running = grid.run([], { DOCKER_HOST: `unix://${front.address()}` });
    await vi.waitUntil(() => held === turns, PATIENT);
    await sleep(3_000);
    expect(held).toBe(turns);
    const releasedAt = Date.now();
    starts.open();
    const { exitCode, stderr } = await running;
    expect(exitCode, stderr).toBe(0);
    const sinceReleased = Date.now() - releasedAt;

    const [waiter] = await grid.sql(
      "SELECT wall_ms, epoch_ms(started_at) AS began FROM trials ORDER BY wall_ms LIMIT 1",
    );
    expect(waiter.began).toBeLessThan(releasedAt - 2_000);
    expect(waiter.wall_ms).toBeLessThan(sinceReleased);
  },
);
