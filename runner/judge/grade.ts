// Grading by a model.
import { ask } from "../../adapters/builtin/model.ts";
import type { Model } from "../../gateway/models.ts";
import { question } from "../../gateway/post.ts";
import { textOf } from "../../gateway/protocols/parts.ts";
import { HUNG_UP } from "../../gateway/recorder.ts";
import type { Ending } from "../../gateway/types.ts";
import type { RequestRecord } from "../../results/record.ts";
import { type Sandbox, SetupError } from "../../sandbox/types.ts";
import type { JudgeUse } from "../../tasks/judged.ts";
import type { Grade, NoGrade } from "../reward.ts";
import type { Verification } from "../verify.ts";
import { type Case, judgePrompt, readVerdict } from "./prompt.ts";
import { type Judging, openJudge } from "./session.ts";

export const ANSWER_FILE = "answer.txt";
/** Asking again is far cheaper than running the agent again. */
const ASKS = 3;
/** The statuses by which a provider finds fault with what it was sent. */
const REJECTIONS = [400, 413, 422];

/** `isJudges`: nothing that the agent did can have caused it. */
type NoVerdict = NoGrade & { isJudges?: true };

type RunTests = (env: Record<string, string>) => Promise<Verification>;

/** Runs a judged task's tests through `runTests`, which adds `env` to their variables. */
export async function withJudge(
  { judging, use, isControl }: { judging: Judging; use: JudgeUse; isControl: boolean },
  sandbox: Sandbox,
  runTests: RunTests,
): Promise<Verification> {
  const { judge } = judging;
  if (!judge) throw new SetupError("The task is graded by a judge model, and this command has none.");
  if (use.kind === "endpoint") return lendJudge(judging, judge, isControl, sandbox, runTests);

  const tested = await runTests({});
  const answer = tested.files.get(ANSWER_FILE)?.toString().trim();
  // Only the judge can pass an answer, whatever reward files there are.
  if (answer === undefined)
    return { ...tested, grade: { fault: `The verifier left no ${ANSWER_FILE} for the judge.` } };
  const grade = answer ? await judgeAnswer(judging, judge, false, { ...use, answer }) : gradeOf(false);
  if ("reward" in grade || grade.isJudges || judging.interrupt.aborted) return { ...tested, grade };

  // An answer can be written to be too long for the judge, or to talk it out of a verdict.
  const control = await judgeAnswer(judging, judge, true, { ...use, answer: use.references[0] as string });
  const unjudged: NoVerdict = { ...grade, isJudges: true };
  if ("fault" in control) return { ...tested, grade: unjudged };
  const detail = `The judge gives a verdict on the reference, and none on the agent's answer: ${grade.fault}`;
  return { ...tested, grade: gradeOf(false), cause: { label: "wrong-answer", detail } };
}

export function isJudgesFault({ grade }: Verification): boolean {
  return "isJudges" in grade;
}

function gradeOf(isCorrect: boolean): Grade {
  return { reward: Number(isCorrect), rewards: { reward: Number(isCorrect) } };
}

async function judgeAnswer(
  judging: Judging,
  judge: Model,
  isControl: boolean,
  judged: Case,
): Promise<Grade | NoVerdict> {
  const session = await openJudge(judging, judge, isControl);
  const signal = AbortSignal.any([judging.interrupt, session.stopped]);
  const access = { endpoint: judge.endpoints[0], origin: session.origin, token: session.token };
  const { system, user } = judgePrompt(judged);
  const conversation = question(system, user, { model: judge.model, stream: true });
  let fault = "The judge was stopped.";
  let verdict: boolean | undefined;
  try {
    for (let asked = 0; asked < ASKS && verdict === undefined; asked++) {
      const answer = await ask(access, conversation, signal, undefined);
      if ("fault" in answer) {
        fault = `The judge gave no reply: ${answer.fault}`;
        break;
      }
      const text = textOf(answer.reply.parts);
      verdict = answer.reply.stop === "length" ? undefined : readVerdict(judged, text);
      fault = `The judge's reply has no verdict: ${JSON.stringify(text.slice(-200))}.`;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await session.close();
  }
  const { ending } = await session.close();
  if (verdict !== undefined && !ending?.permanent) return gradeOf(verdict);
  return faultOf(ending) ?? { fault };
}

/** Such tests tend to score an outage as 0, so what the gateway saw overrules their reward. */
async function lendJudge(
  judging: Judging,
  judge: Model,
  isControl: boolean,
  sandbox: Sandbox,
  runTests: RunTests,
): Promise<Verification> {
  const found = await sandbox.exec("command -v node");
  if (found.exitCode !== 0) throw new SetupError("Tests that call the judge need node in the image, to reach it.");
  // They can read the key, so a request that is dropped halfway may be theirs.
  const hasLeftovers = await sandbox.hasLeftovers();
  let [outage, rejection]: (string | undefined)[] = [];
  const onRow = ({ error, http_status: status }: RequestRecord): void => {
    // Clients send a request again after a 429.
    if (!error || status === 429) return;
    if (REJECTIONS.includes(status ?? 0) || (hasLeftovers && error === HUNG_UP)) rejection ??= error;
    else outage ??= error;
  };
  const session = await openJudge(judging, judge, isControl, onRow);
  try {
    const port = await sandbox.listen(found.output.toString().trim(), session.accept);
    const tested = await runTests({
      JUDGE_BASE_URL: `http://127.0.0.1:${port}/v1`,
      JUDGE_API_KEY: session.token,
      JUDGE_MODEL: judge.model,
    });
    const { ending } = await session.close();
    const [ended, detail] = [faultOf(ending), outage ?? rejection ?? ending?.detail];
    const fault: NoVerdict = { fault: `The judge failed: ${detail}`, ...ended };
    if (outage) fault.isJudges = true;
    return detail ? { ...tested, grade: fault } : tested;
  } finally {
    await session.close();
  }
}

/** `setup` includes a request that the provider rejected, which may have been for what the agent put in it. */
function faultOf(ending: Ending | undefined): NoVerdict | undefined {
  if (!ending) return undefined;
  const { label, detail, permanent } = ending;
  if (label !== "provider" && label !== "budget" && label !== "setup") return undefined;
  const isJudges = label !== "setup" || permanent;
  return { fault: `The judge failed: ${detail}`, label, permanent, ...(isJudges && { isJudges: true }) };
}
