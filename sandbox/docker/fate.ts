// The engine's own account of how a container ended. The container has removed itself by then, and its events remain.
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type Docker from "dockerode";
import { KILLED } from "../channel.ts";
import type { Fate } from "../supervised.ts";
import { unlessMissing } from "./engine.ts";

const WAIT_MS = { gone: 3_000, ending: 20_000 };
/** An earlier shortage cost some other process its life. */
const OUT_OF_MEMORY_WITHIN_SEC = 10;
/** What the engine reports for a container that it lost track of. */
const UNKNOWN_STATUS = 255;

export async function fateOf(docker: Docker, id: string, hasEnded: boolean): Promise<Fate | undefined> {
  const state = (await docker.getContainer(id).inspect().catch(unlessMissing))?.State;
  if (!hasEnded && state?.Running) return state.Paused ? undefined : "running";
  const events = (await docker.getEvents({ since: 1, filters: { type: ["container"], container: [id] } })) as Readable;
  const lines = createInterface(events).on("error", () => lines.close());
  const timer = setTimeout(() => lines.close(), state ? WAIT_MS.ending : WAIT_MS.gone);
  let outOfMemoryAt = 0;
  try {
    for await (const line of lines) {
      const { Action, Actor, time } = JSON.parse(line);
      // `docker stop`, `kill` and `rm`, and an engine that shuts down.
      if (Action === "kill") return undefined;
      if (Action === "oom") outOfMemoryAt = time;
      if (Action !== "die") continue;
      const status = Number(Actor.Attributes.exitCode ?? UNKNOWN_STATUS);
      if (status === KILLED && time - outOfMemoryAt <= OUT_OF_MEMORY_WITHIN_SEC) return "out-of-memory";
      return status === UNKNOWN_STATUS ? undefined : status;
    }
    return undefined;
  } finally {
    clearTimeout(timer);
    events.on("error", () => {}).destroy();
  }
}
