// Grading by a model. It has a gateway session of its own, which opens only after the agent's has closed.
import { join } from "node:path";
import { ask } from "../adapters/builtin/model.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Model } from "../gateway/models.ts";
import { textOf, textParts } from "../gateway/protocols/parts.ts";
import type { Conversation } from "../gateway/protocols/types.ts";
import type { Ending, Session } from "../gateway/types.ts";
import type { ErrorLabel, RequestRecord } from "../results/record.ts";
import { type Sandbox, SetupError } from "../sandbox/types.ts";
import { judgeUseOf } from "../tasks/judged.ts";
import type { Task } from "../tasks/types.ts";
import { type Case, judgePrompt, readVerdict } from "./judge-prompt.ts";
import type { Grade } from "./reward.ts";

export const ANSWER_FILE = "answer.txt";
/** Asking again is far cheaper than running the agent again. */
const ASKS = 3;
const MAX_REQUESTS = 200;

/** The parts of an attempt that judging needs. The cell is not among them. */
export interface Judging {
  trial: { id: string; task: Pick<Task, "dir"> };
  number: number;
  dir: string;
  judge?: Model | undefined;
  gateway(): Promise<Pick<Gateway, "open">>;
  onRequest(record: RequestRecord): void;
  interrupt: AbortSignal;
}

interface NoVerdict {
  fault: string;
  label?: ErrorLabel | undefined;
  permanent?: boolean | undefined;
  isJudges?: true;
}

interface Tested {
  grade: Grade | NoVerdict;
  files: Map<string, Buffer>;
}

/** Runs a task's tests through `runTests`, which adds `env` to their variables, with the judge if the task needs one. */
export async function withJudge<Result extends Tested>(
  judging: Judging,
  sandbox: Sandbox,
  runTests: (env: Record<string, string>) => Promise<Result>,
): Promise<Result> {
  const use = judgeUseOf(judging.trial.task);
  if (!use) return runTests({});
  const { judge } = judging;
  if (!judge) throw new SetupError("The task is graded by a judge model, and this command has none.");
  if (use.kind === "endpoint") return lendJudge(judging, judge, sandbox, runTests);

  const tested = await runTests({});
  const answer = tested.files.get(ANSWER_FILE)?.toString().trim();
  // Only the judge can pass an answer, whatever reward files there are.
  if (answer === undefined)
    return { ...tested, grade: { fault: `The verifier left no ${ANSWER_FILE} for the judge.` } };
  return { ...tested, grade: answer ? await judgeAnswer(judging, judge, { ...use, answer }) : gradeOf(false) };
}

export function isJudgesFault({ grade }: Tested): boolean {
  return "isJudges" in grade;
}

function gradeOf(isCorrect: boolean): Grade {
  return { reward: Number(isCorrect), rewards: { reward: Number(isCorrect) } };
}

async function judgeAnswer(judging: Judging, judge: Model, judged: Case): Promise<Grade | NoVerdict> {
  const session = await openSession(judging, judge);
  const signal = AbortSignal.any([judging.interrupt, session.stopped]);
  const access = { endpoint: judge.endpoints[0], origin: session.origin, token: session.token };
  const { system, user } = judgePrompt(judged);
  const conversation: Conversation = {
    ...{ system, messages: [{ role: "user", parts: textParts(user) }] },
    ...{ tools: [], providerTools: [], untranslatable: [], settings: { model: judge.model, stream: true, choices: 1 } },
  };
  let fault = "The judge was stopped.";
  try {
    for (let asked = 0; asked < ASKS; asked++) {
      const answer = await ask(access, conversation, signal, undefined);
      if ("fault" in answer) {
        fault = `The judge gave no reply: ${answer.fault}`;
        break;
      }
      const text = textOf(answer.reply.parts);
      const verdict = answer.reply.stop === "length" ? undefined : readVerdict(judged, text);
      if (verdict !== undefined) return gradeOf(verdict);
      fault = `The judge's reply has no verdict: ${JSON.stringify(text.slice(-200))}.`;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await session.close();
  }
  return { ...(faultOf((await session.close()).ending) ?? { fault }), isJudges: true };
}

/** Such tests tend to score an outage as 0, so what the gateway saw overrules their reward. */
async function lendJudge<Result extends Tested>(
  judging: Judging,
  judge: Model,
  sandbox: Sandbox,
  runTests: (env: Record<string, string>) => Promise<Result>,
): Promise<Result> {
  const found = await sandbox.exec("command -v node");
  if (found.exitCode !== 0) throw new SetupError("Tests that call the judge need node in the image, to reach it.");
  let failure: string | undefined;
  const onRequest = (row: RequestRecord): void => {
    judging.onRequest(row);
    // Clients send a request again after a 429.
    if (row.error && row.http_status !== 429) failure ??= row.error;
  };
  const session = await openSession({ ...judging, onRequest }, judge);
  try {
    const port = await sandbox.listen(found.output.toString().trim(), session.accept);
    const tested = await runTests({
      JUDGE_BASE_URL: `http://127.0.0.1:${port}/v1`,
      JUDGE_API_KEY: session.token,
      JUDGE_MODEL: judge.model,
    });
    const { ending } = await session.close();
    const detail = failure ?? ending?.detail;
    const fault = faultOf(ending) ?? (detail && { fault: `The judge failed: ${detail}` });
    return fault ? { ...tested, grade: { ...fault, isJudges: true } } : tested;
  } finally {
    await session.close();
  }
}

function faultOf(ending: Ending | undefined): NoVerdict | undefined {
  if (!ending) return undefined;
  const { label, detail, permanent } = ending;
  const isOutside = label === "provider" || label === "budget" || label === "setup";
  return isOutside ? { fault: `The judge failed: ${detail}`, label, permanent } : undefined;
}

/** Its rows stand under a trial id of their own, so that no join or sum by trial can count them as the agent's. */
async function openSession({ trial, number, dir, gateway, onRequest }: Judging, model: Model): Promise<Session> {
  return (await gateway()).open({
    trial: `judge:${trial.id}`,
    attempt: number,
    model,
    isOffline: true,
    limits: { requests: MAX_REQUESTS },
    trajectoryPath: join(dir, "judge", "trajectory.jsonl"),
    onRequest: (row) => onRequest({ ...row, judged_trial: trial.id }),
    onToolCall: () => {},
  });
}
