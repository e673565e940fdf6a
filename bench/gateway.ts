// npx tsx bench/gateway.ts
// The latency that the gateway adds, and 2,500 streams at once. The provider and the client are processes of their
// own, on loopback. Rows and trajectories are written to disk as in a run.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Session } from "../gateway/types.ts";
import { bodyOf, ENDING, PIECE, post, serveProvider, startGateway, type Target, USAGE } from "./streams.ts";

const [WARM_UP, SAMPLES] = [1000, 2000];
const [STREAMS, CHUNKS] = [2500, USAGE.completion_tokens];
const DEADLINE_MS = 300_000;

type Order = { model: string; direct: Target; through: Target } | { model: string; streams: Target[] };

/** A request under /crowd is answered only once all of the crowd's streams are open. */
async function provider(): Promise<void> {
  const crowd: ServerResponse[] = [];
  const origin = await serveProvider(async (response, { path }) => {
    if (!path.startsWith("/crowd")) return void response.end(PIECE + ENDING);
    if (crowd.push(response) < STREAMS) return;
    for (let chunk = 0; chunk < CHUNKS; chunk++) {
      for (const stream of crowd) stream.write(PIECE);
      await sleep(50);
    }
    for (const stream of crowd) stream.end(ENDING);
  });
  process.send?.(origin);
}

function client(): void {
  async function timed(target: Target, body: Buffer): Promise<number> {
    const startedAt = performance.now();
    await post(target, body);
    return performance.now() - startedAt;
  }
  const median = (times: number[]) => times.slice(WARM_UP).sort((a, b) => a - b)[SAMPLES / 2];

  process.on("message", async (order: Order) => {
    const body = (serial: number) => Buffer.from(bodyOf(order.model, serial));
    if ("streams" in order) {
      await Promise.all(order.streams.map((target, serial) => post(target, body(serial))));
      return process.send?.({});
    }
    const [direct, through]: [number[], number[]] = [[], []];
    for (let serial = 0; serial < WARM_UP + SAMPLES; serial++) {
      direct.push(await timed(order.direct, body(serial)));
      through.push(await timed(order.through, body(serial)));
    }
    return process.send?.({ direct: median(direct), through: median(through) });
  });
  process.send?.("ready");
}

async function main(): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
  process.on("exit", () => rmSync(dir, { recursive: true, force: true }));
  const start = (role: string) => fork(fileURLToPath(import.meta.url), [role]).on("exit", () => process.exit(1));
  const answerOf = async (child: ChildProcess) => (await once(child, "message"))[0];
  const [upstream, driver] = [start("provider"), start("client")];
  const [origin] = await Promise.all([answerOf(upstream), answerOf(driver)]);
  const order = (message: Order) => {
    driver.send(message);
    return answerOf(driver);
  };

  const { modelAt, open } = await startGateway(dir);
  const targetOf = ({ origin, token }: Session): Target => ({ origin, token });

  console.log(`Node ${process.version}, ${availableParallelism()} cores, a body of ${bodyOf("m", 0).length} bytes`);
  for (const [name, id, pins] of [
    ["unchanged", "own", {}],
    ["pinned", "deepseek/deepseek-flash", { effort: "max", top_p: 0.95 }],
  ] as const) {
    const model = await modelAt(id, origin);
    const session = open(model, pins);
    const cpuBefore = process.cpuUsage();
    const { direct, through } = await order({
      model: model.model,
      direct: { origin, token: "" },
      through: targetOf(session),
    });
    const { user, system } = process.cpuUsage(cpuBefore);
    const cpuMs = (user + system) / 1000 / (WARM_UP + SAMPLES);
    await session.close();
    console.log(
      `${name}: adds ${(through - direct).toFixed(2)} ms at the median, to ${direct.toFixed(2)} ms direct; ${cpuMs.toFixed(2)} ms of CPU`,
    );
  }

  const model = await modelAt("deepseek/deepseek-flash", `${origin}/crowd`);
  const sessions = Array.from({ length: STREAMS }, () => open(model));
  const startedAt = performance.now();
  await order({ model: model.model, streams: sessions.map(targetOf) });
  const seconds = (performance.now() - startedAt) / 1000;
  const summaries = await Promise.all(sessions.map((session) => session.close()));
  const exact = summaries.filter(
    ({ metered }) => metered.input_tokens === USAGE.prompt_tokens && metered.output_tokens === USAGE.completion_tokens,
  ).length;
  const peak = Math.round(process.resourceUsage().maxRSS / 1024);
  console.log(
    `${STREAMS} streams of ${CHUNKS} chunks: ${exact} with exact usage, ${seconds.toFixed(1)} s, peak ${peak} MiB`,
  );
  process.exit(exact === STREAMS ? 0 : 1);
}

setTimeout(() => process.exit(1), DEADLINE_MS).unref();
process.on("disconnect", () => process.exit());
await { provider, client, main }[(process.argv[2] ?? "main") as "provider" | "client" | "main"]();
