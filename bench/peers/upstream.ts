// The scripted model, which makes every agent run the same commands.
import { once } from "node:events";
import { createServer, request, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import type { Conversation } from "../../gateway/protocols/types.ts";
import { startScriptedModel, type Turn } from "../../gateway/scripted/index.ts";
import { calls } from "../../test/adapters/row.ts";
import { BRIDGE } from "./workspace.ts";

/** Each has over 2,000 lines, so 200 turns print no line twice. */
const SOURCES = ["argparse", "_pydecimal", "inspect", "tarfile", "typing"];
const LINES = 50;

/** How to tell an agent to run a command, and to stop. */
export interface Dialect {
  shell(command: string, thought: string): Turn;
  finish: Turn;
  /** How many times it has to be told to stop. */
  endings: number;
}

export const BASH_TOOL: Dialect = {
  shell: (command, text) => ({ text, ...calls("bash", { command }) }),
  finish: { text: "Done." },
  endings: 1,
};

export interface Upstream {
  /** On loopback, and for a harness that calls from its container. */
  url: string;
  urlFromContainer: string;
  /** Each request as it arrived, and the instant at which each trial's first did. */
  bodies(): string[];
  openings: number[];
  /** Throws unless every trial made each of its requests once. */
  verify(trials: number): void;
  close(): Promise<void>;
}

function stepOf(turn: number, { shell }: Dialect): Turn {
  const file = `${SOURCES[turn % SOURCES.length]}.py`;
  const from = Math.floor(turn / SOURCES.length) * LINES + 1;
  const command = `echo ${turn + 1} >>/app/steps; sed -n ${from},${from + LINES - 1}p /usr/lib/python3.11/${file}`;
  return shell(command, `Next I will read ${file} from line ${from}.`);
}

/** Codex as Harbor sets it up tries a WebSocket first. After a 404 it retries for seven seconds, and after a 426 not at all. */
function doorTo(origin: string): Server {
  return createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    if (headers.upgrade) return void response.writeHead(426, { "content-length": 0 }).end();
    const onward = request(`${origin}${url}`, { method, headers }, (reply) => {
      pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.headers), () => {});
    });
    incoming.pipe(onward).on("error", () => response.destroy());
  });
}

/** `hold` may keep the reply to a turn back. Turns count from 0. */
export async function startUpstream(
  dialect: Dialect,
  turns: number,
  hold?: (turn: number) => Promise<void> | undefined,
): Promise<Upstream> {
  const arrivals: number[] = [];
  const openings: number[] = [];
  const model = await startScriptedModel(async ({ messages }: Conversation) => {
    const turn = messages.filter(({ role }) => role === "assistant").length;
    arrivals[turn] = (arrivals[turn] ?? 0) + 1;
    if (turn === 0) openings.push(Date.now());
    await hold?.(turn);
    return turn < turns ? stepOf(turn, dialect) : dialect.finish;
  });
  const door = doorTo(model.origin);
  await once(door.listen(0, BRIDGE), "listening");
  return {
    url: `${model.origin}/v1`,
    urlFromContainer: `http://${BRIDGE}:${(door.address() as AddressInfo).port}/v1`,
    bodies: () => model.requests.map(({ text }) => text),
    openings,
    verify(trials) {
      const expected = Array(turns + dialect.endings).fill(trials);
      if (`${arrivals}` !== `${expected}`) throw new Error(`requests by turn were [${arrivals}], not [${expected}]`);
    },
    async close() {
      door.close();
      await model.close();
    },
  };
}
