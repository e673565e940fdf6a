import type { AgentContext, ModelAccess } from "../adapters/types.ts";
import { endpointFor, isTranslated } from "../gateway/models.ts";
import type { Session } from "../gateway/types.ts";
import type { Cause, StepRecord } from "../results/steps.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { Clock } from "../support/clock.ts";
import type { Arm } from "./cells.ts";
import type { Trial } from "./order.ts";
import { fault as faultOf, type Outcome, readEnding } from "./outcome.ts";

export interface AgentEnd {
  record: StepRecord;
  log?: Buffer | undefined;
  /** Set when a fault cut the agent short. */
  fault?: Outcome | undefined;
}

/** Over all steps: the task's timeouts, or the profile's limit if that is shorter. */
export function agentTimeMs({ task, arm }: Pick<Trial, "arm" | "task">): number {
  const allowedMs = task.steps.reduce((total, { agent }) => total + (agent.timeoutMs ?? Infinity), 0);
  return Math.min(allowedMs, limitMs(arm));
}

function limitMs({ profile }: Arm): number {
  return (profile.limits.time_sec ?? Infinity) * 1000;
}

/** Runs the harness on one step until it ends or is stopped. After the last step it takes its model away. */
export async function runAgent(
  { task, arm }: Trial,
  sandbox: Sandbox,
  session: Session | undefined,
  earlier: StepRecord[],
  interrupt: AbortSignal,
): Promise<AgentEnd> {
  const name = task.stepName;
  const { cause: lastCause, requests: requestsBefore = 0 } = earlier.at(-1) ?? {};
  const leftMs = limitMs(arm) - earlier.reduce((total, { agent_ms }) => total + agent_ms, 0);
  const overLimit: Cause = { label: "limit", detail: `The agent did not end within ${limitMs(arm) / 1000} s.` };
  // A trial's limits cover all of its steps. Those that are left are graded as they stand, or the mean would rise.
  if (earlier.length > 0 && (leftMs <= 0 || session?.stopped.aborted)) {
    return { record: { name, cause: lastCause ?? overLimit, quiet: false, requests: requestsBefore, agent_ms: 0 } };
  }

  await sandbox.setNetwork(task.agent.policy);
  const timeMs = Math.min(task.agent.timeoutMs ?? Infinity, leftMs);
  const queuedBefore = session?.queuedMs ?? 0;
  const clock = new Clock(timeMs, () => (session?.queuedMs ?? 0) - queuedBefore);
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
  const quiet = !crash && !setupFault && !signal.aborted;

  // After a normal end the agent's servers stay up for the verifier. Otherwise nothing may finish its job late.
  const stopping = Promise.resolve(signal.aborted ? sandbox.killAll() : undefined);
  const isLast = name === task.steps.at(-1)?.stepName;
  const ending = isLast
    ? (session?.endStep?.(true) ?? session?.close())
    : stopping.then(() => session?.endStep?.(false));
  const [meter] = await Promise.all([ending, stopping]);
  const { fault, cause: onWire } = readEnding(meter?.ending);
  let cause = onWire ?? (crash ? { label: "harness-crash" as const, detail: crash } : undefined);
  if (clock.expired.aborted) {
    const isTimeout = timeMs === task.agent.timeoutMs;
    cause = isTimeout ? { label: "timeout", detail: `The agent did not end within ${timeMs / 1000} s.` } : overLimit;
  }
  // A harness that hangs or gives up while it starts says nothing of the model.
  const silence = `${arm.harness.id} made no model request. ${cause?.detail ?? "Its output is in agent.log."}`;
  const hasRunOut = earlier.length > 0 && cause?.label === "limit";
  const neverAsked = meter?.metered.requests === requestsBefore && !hasRunOut ? faultOf("setup", silence) : undefined;
  const record = { name, cause, quiet, requests: meter?.metered.requests ?? requestsBefore, agent_ms: elapsedMs };
  return { record, log, fault: setupFault && !hasRunOut ? faultOf("setup", setupFault) : (fault ?? neverAsked) };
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
