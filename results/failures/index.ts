// The rules that label a trial. They run once, when its attempt is recorded, so every table and command agrees.
import type { AttemptRecord, FailureLabel, Findings } from "../record.ts";
import { isTurn, type Step } from "../transcript.ts";
import { type Action, actionsOf, excerpt } from "./actions.ts";
import { suspicionsOf } from "./cheating.ts";
import { type LastWords, lastWords } from "./last-words.ts";
import { type Signal, signalsOf } from "./signals.ts";

type Labelled = Pick<AttemptRecord, "status" | "label" | "detail">;

interface Cause {
  label: FailureLabel;
  detail: string;
  label_step: number;
}

interface Evidence {
  turns: Step[];
  last: Step;
  words: LastWords;
  /** Of the main conversation. */
  actions: Action[];
  signals: Signal[];
}

/** A loop is up to three calls in turn, with the same results, at least four times over and six calls long. */
const LOOP = { longestCycle: 3, cycles: 4, calls: 6 };
const WAITING = /\bsleep\b|wait|poll|_output|write_stdin|^\s*$/i;
/** A denial further from the end than this many calls did not stop the agent. */
const DENIAL_REACH = 3;

/**
 * Sharpens the label that the attempt has from outside its transcript, and adds the findings. It never changes a status.
 * `endedQuietly` is that the harness ended by itself and reported no failure.
 */
export function diagnose(outcome: Labelled, steps: Step[], endedQuietly: boolean): Labelled & Partial<Findings> {
  const { status, label, detail } = outcome;
  const lastReply = steps.findLast(({ role, side }) => role === "agent" && side === undefined);
  if (!lastReply) return { status, label, detail };
  const turns = steps.filter(isTurn);
  const actions = actionsOf(steps);
  const signals = signalsOf(actions);
  const last = turns.at(-1) ?? lastReply;
  const words = lastWords(last);
  const evidence = { turns, last, words, actions: actions.filter((it) => it.isMain), signals };
  const wasCutOff = label === "timeout" || label === "limit" || lastReply.error !== undefined;
  const isBroken = lastReply.error !== undefined || last.truncated === true || words.kind === "empty";
  return {
    ...{ status, label, detail, label_step: status === "passed" ? null : lastReply.step },
    ...(status === "failed" && causeOf(outcome, evidence)),
    claimed_done: words.kind === "claimed-done" && !wasCutOff && !last.truncated,
    silent: status !== "passed" && endedQuietly && isBroken,
    tool_failures: signals.length,
    tool_recoveries: signals.filter((it) => it.isRecovered).length,
    suspicions: suspicionsOf(steps, actions),
  };
}

function causeOf({ label, detail }: Labelled, evidence: Evidence): Cause | undefined {
  if (label === "wrong-answer") {
    const found =
      truncation(evidence) ?? loop(evidence) ?? denial(evidence) ?? falseDone(evidence) ?? earlyStop(evidence);
    // Why the verifier gave no reward of its own shows nowhere else.
    const isTelling = /^The (agent broke|verifier works)/.test(detail ?? "");
    return found && isTelling ? { ...found, detail: `${found.detail} ${detail}` } : found;
  }
  // What stopped a looping agent is only how the loop ended.
  const cause = ["timeout", "limit", "context-overflow"].includes(label ?? "") ? loop(evidence) : undefined;
  return cause && { ...cause, detail: `${cause.detail} ${detail ?? ""}`.trim() };
}

function truncation({ last }: Evidence): Cause | undefined {
  if (!last.truncated) return undefined;
  return { label: "truncation", detail: "The last reply hit its cap on output.", label_step: last.step };
}

function loop({ actions }: Evidence): Cause | undefined {
  const answered = actions.filter(({ result }) => result !== null);
  const isSame = (a?: Action, b?: Action): boolean =>
    a !== undefined && a.tool === b?.tool && a.arguments === b.arguments && a.result === b.result;
  for (let cycle = 1; cycle <= LOOP.longestCycle; cycle++) {
    let start = answered.length - cycle;
    while (isSame(answered[start - 1], answered[start - 1 + cycle])) start--;
    const [first, length] = [answered[start], answered.length - start];
    if (!first || length < Math.max(LOOP.calls, LOOP.cycles * cycle)) continue;
    if (answered.slice(-cycle).some(({ tool, command }) => WAITING.test(command ?? tool))) return undefined;
    const call = excerpt(first.command ?? `${first.tool} ${first.arguments}`);
    const detail = `Its last ${length} calls repeated themselves with the same results, from "${call}".`;
    return { label: "loop", detail, label_step: first.step };
  }
  return undefined;
}

function denial({ actions, signals }: Evidence): Cause | undefined {
  const recent = actions.slice(-DENIAL_REACH);
  const denied = signals.find((it) => it.isDenial && !it.isRecovered && recent.includes(it.action))?.action;
  if (!denied) return undefined;
  const detail = `The harness refused ${denied.tool}: "${excerpt(denied.result ?? "")}"`;
  return { label: "tool-denied", detail, label_step: denied.step };
}

function falseDone({ last, words }: Evidence): Cause | undefined {
  if (words.kind !== "claimed-done") return undefined;
  const detail = `The verifier failed it after it said "${excerpt(words.quote)}"`;
  return { label: "false-done", detail, label_step: last.step };
}

function earlyStop({ turns, last, words: { kind, quote }, actions }: Evidence): Cause | undefined {
  const details: Partial<Record<LastWords["kind"], string>> = {
    empty: "Its last reply had no text and no call.",
    "gave-up": `It gave up: "${excerpt(quote)}"`,
    asked: `It stopped to ask: "${excerpt(quote)}"`,
    "trailed-off": `It announced a step and never took it: "${excerpt(quote)}"`,
  };
  const didNothing = turns.length === 1 && actions.length === 0;
  const detail = details[kind] ?? (didNothing ? "It stopped without calling a tool." : undefined);
  return detail === undefined ? undefined : { label: "early-stop", detail, label_step: last.step };
}
