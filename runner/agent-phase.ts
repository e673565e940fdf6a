import type { AgentContext, ModelAccess } from "../adapters/types.ts";
import { endpointFor, isTranslated } from "../gateway/models.ts";
import type { Session } from "../gateway/types.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { Arm } from "./cells.ts";
import { Clock } from "./clock.ts";
import type { Trial } from "./order.ts";
import { type Cause, fault as faultOf, type Outcome, readEnding } from "./outcome.ts";

export interface AgentEnd {
  elapsedMs: number;
  log: Buffer | undefined;
  /** Set when a fault cut the agent short. */
  fault: Outcome | undefined;
  /** Set when something other than the agent's own choice ended it. */
  cause: Cause | undefined;
  /** The harness ended by itself and reported no failure. */
  isQuiet: boolean;
}

/** The task's timeout, or the profile's limit if that is shorter. */
export function agentTimeMs({ task, arm }: Pick<Trial, "arm" | "task">): number {
  return Math.min(task.agent.timeoutMs ?? Infinity, (arm.profile.limits.time_sec ?? Infinity) * 1000);
}

/** Runs the harness until it ends or is stopped, then takes its model away. */
export async function runAgent(
  trial: Trial,
  sandbox: Sandbox,
  session: Session | undefined,
  interrupt: AbortSignal,
): Promise<AgentEnd> {
  const { task, arm } = trial;
  const timeMs = agentTimeMs(trial);
  const clock = new Clock(timeMs, () => session?.queuedMs ?? 0);
  const signal = AbortSignal.any([clock.expired, interrupt, sandbox.lost, ...(session ? [session.stopped] : [])]);
  const context: AgentContext = {
    sandbox,
    task,
    profile: arm.profile,
    signal,
    get model() {
      return accessTo(arm, session);
    },
  };
  const { log, crash, setupFault } = await arm.harness.adapter.run(context).finally(() => clock.stop());
  const { elapsedMs } = clock;
  const isQuiet = !crash && !setupFault && !signal.aborted;

  // After a normal end the agent's servers stay up for the verifier. Otherwise nothing may finish its job late.
  const [meter] = await Promise.all([session?.close(), signal.aborted && sandbox.killAll()]);
  const { fault, cause: onWire } = readEnding(meter?.ending);
  let cause = onWire ?? (crash ? { label: "harness-crash" as const, detail: crash } : undefined);
  if (clock.expired.aborted) {
    const label = timeMs === task.agent.timeoutMs ? "timeout" : "limit";
    cause = { label, detail: `The agent did not end within ${timeMs / 1000} s.` };
  }
  // A harness that hangs or gives up while it starts says nothing of the model.
  const silence = `${arm.harness.id} made no model request. ${cause?.detail ?? "Its output is in agent.log."}`;
  const neverAsked = meter?.metered.requests === 0 ? faultOf("setup", silence) : undefined;
  return { elapsedMs, log, fault: setupFault ? faultOf("setup", setupFault) : (fault ?? neverAsked), cause, isQuiet };
}

function accessTo(arm: Arm, session: Session | undefined): ModelAccess {
  const { link, harness } = arm;
  if (!link || !session) throw new Error(`${harness.id} names no protocol, so it has no model`);
  const { model, protocol, translated } = link;
  return {
    name: model.model,
    vendor: model.provider,
    endpoint: { protocol, compat: translated ? {} : endpointFor(model, protocol).compat },
    translated,
    token: session.token,
    origin: session.origin,
    accept: (connection) => session.accept(connection),
    speaking(protocols) {
      const chosen = protocols.find((it) => !isTranslated(model, it)) ?? protocols[0] ?? protocol;
      return accessTo({ ...arm, link: { model, protocol: chosen, translated: isTranslated(model, chosen) } }, session);
    },
  };
}
