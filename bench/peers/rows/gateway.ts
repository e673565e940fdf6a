import { setTimeout as sleep } from "node:timers/promises";
import { Bench } from "tinybench";
import { bodyOf, ENDING, PIECE, post, serveProvider, type Target } from "../../streams.ts";
import { cpuMs, familyOf } from "../processes.ts";
import { type Relay, startLitellm, startOurGateway } from "../sides/proxies.ts";
import type { Row } from "../table.ts";

const CHUNKS = 20;
const CONCURRENCY = 8;
const LOAD_MS = 4000;
const SHAPES = [
  { name: "50 KB", bytes: 50_000, samples: 300, judged: true },
  { name: "500 KB", bytes: 500_000, samples: 100 },
  { name: "2 MB", bytes: 2_000_000, samples: 50, judged: true },
  { name: "2 MB, all of it new", bytes: 2_000_000, samples: 20, fresh: true },
];

type Shape = (typeof SHAPES)[number];
type Figures = { addedMs: number; perCore: number };

/** Requests of one shape, each of which must reach the provider whole and come back whole. */
class Client {
  sent = 0;
  #serial = 0;
  readonly #shape: Shape;
  readonly #arrivals: number[];

  constructor(shape: Shape, arrivals: number[]) {
    this.#shape = shape;
    this.#arrivals = arrivals;
    arrivals.length = 0;
  }

  nextBody(): Buffer {
    return Buffer.from(bodyOf("scripted", this.#serial++, this.#shape));
  }

  async send(target: Target, body: Buffer): Promise<void> {
    this.sent++;
    const words = (await post(target, body)).split("word ").length - 1;
    if (words !== CHUNKS) throw new Error(`a reply had ${words} of ${CHUNKS} chunks`);
  }

  verify(): void {
    const whole = this.#arrivals.filter((bytes) => bytes > this.#shape.bytes * 0.95).length;
    if (whole !== this.sent) throw new Error(`${whole} of ${this.sent} requests reached the provider whole`);
  }
}

/** Waits out what a proxy does after its reply, such as logging. */
async function idle(pids: number[]): Promise<void> {
  for (let before = -1; cpuMs(pids) - before > 0.2; await sleep(3)) before = cpuMs(pids);
}

/** Keeps it busy, and gives the number of requests that it served. */
async function load(client: Client, relay: Relay, ms: number): Promise<number> {
  const [before, deadline] = [client.sent, performance.now() + ms];
  const caller = async (): Promise<void> => {
    do await client.send(relay, client.nextBody());
    while (performance.now() < deadline);
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, caller));
  return client.sent - before;
}

async function medianMs(client: Client, target: Target, pids: number[], iterations: number): Promise<number> {
  let body = Buffer.alloc(0);
  const beforeEach = async (): Promise<void> => {
    body = client.nextBody();
    await idle(pids);
  };
  const bench = new Bench({ iterations, time: 0, warmup: false, throws: true });
  const [task] = await bench.add("request", () => client.send(target, body), { beforeEach, async: true }).run();
  return task.result.latency.p50;
}

async function measure(start: (url: string) => Promise<Relay>, scale: (count: number) => number): Promise<Figures[]> {
  const arrivals: number[] = [];
  const origin = await serveProvider((response, { bytes }) => {
    arrivals.push(bytes);
    for (let chunk = 0; chunk < CHUNKS; chunk++) response.write(PIECE);
    response.end(ENDING);
  });
  const relay = await start(`${origin}/v1`);
  try {
    const figures: Figures[] = [];
    let relayed = 0;
    for (const shape of SHAPES) {
      const client = new Client(shape, arrivals);
      await load(client, relay, scale(LOAD_MS));
      const pids = familyOf(relay.pid);
      await idle(pids);
      const before = cpuMs(pids);
      const served = await load(client, relay, scale(LOAD_MS));
      await idle(pids);
      const perCore = (served * 1000) / (cpuMs(pids) - before);
      const through = await medianMs(client, relay, pids, scale(shape.samples));
      relayed += client.sent;
      const direct = await medianMs(client, { origin, token: "" }, pids, scale(shape.samples));
      client.verify();
      figures.push({ addedMs: through - direct, perCore });
    }
    await relay.verify?.(relayed);
    return figures;
  } finally {
    await relay.stop();
  }
}

export const gateway: Row = async function* ({ scale, peer }) {
  const ours = await measure(startOurGateway, scale);
  const theirs = await peer("LiteLLM", () => measure(startLitellm, scale));
  for (const [figure, what, unit] of [
    ["addedMs", "added latency", "ms"],
    ["perCore", "requests per core", "/s"],
  ] as const) {
    for (const [index, { name, judged }] of SHAPES.entries()) {
      yield {
        work: `Gateway, ${name}: ${what}`,
        unit,
        ours: ours[index][figure],
        against: ["LiteLLM", theirs[index][figure]],
        target: judged ? { better: 10 } : undefined,
      };
    }
  }
  const perMegabyte = (index: number): number => ours[index].addedMs / (SHAPES[index].bytes / 1e6);
  yield {
    work: "Gateway, linear in size: added latency per MB at 2 MB",
    unit: "ms",
    ours: perMegabyte(2),
    against: ["Itself at 500 KB", perMegabyte(1)],
    target: { within: 1.25 },
  };
};
