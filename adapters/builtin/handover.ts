// A fork to another profile. The recorded calls need the old profile's tools, so the change comes after the last.
import type { Message } from "../../gateway/protocols/types.ts";
import type { Profile } from "../../profiles/types.ts";
import type { Adapter } from "../types.ts";
import { builtin } from "./index.ts";
import { runAgent } from "./loop.ts";
import { extrasFor } from "./needs.ts";
import { runBuiltin } from "./run.ts";
import type { Hooks } from "./types.ts";

class Handover extends Error {
  readonly progress: Message[];

  constructor(progress: Message[]) {
    super();
    this.progress = progress;
  }
}

/** The built-in harness under the profile `from` until `isDue`, and then under the trial's own. */
export function handingOver(from: Profile, isDue: () => boolean): Adapter {
  const outermost: Hooks = {
    aroundRequest({ messages }, next) {
      if (isDue()) throw new Handover(messages.slice(1));
      return next();
    },
  };
  const inTurn: typeof runAgent = (context, log, assignment) =>
    runAgent({ ...context, profile: from }, log, { ...assignment, outermost }).catch((error) => {
      if (!(error instanceof Handover)) throw error;
      return runAgent(context, log, { ...assignment, progress: error.progress });
    });
  return {
    ...builtin,
    tools: {},
    extras: (profile, task) => [...extrasFor(from, task), ...extrasFor(profile, task)],
    run: (context) => runBuiltin(context, inTurn),
  };
}
