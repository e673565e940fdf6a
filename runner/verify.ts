// Runs a task's tests in a sandbox, so that the reward which comes out is theirs.
import { randomBytes } from "node:crypto";
import type { Cause } from "../results/steps.ts";
import type { FileEntry, Sandbox } from "../sandbox/types.ts";
import { Clock } from "../support/clock.ts";
import { readTaskFiles } from "../tasks/files.ts";
import type { Task } from "../tasks/types.ts";
import { type Grade, hasReward, isPass, type NoGrade, readGrade } from "./reward.ts";

const LOGS = "/logs/verifier";
export const TEST_OUTPUT = "test-stdout.txt";

const FORGED: Cause = { label: "false-done", detail: "A process that the agent left running wrote the reward." };

export interface Verification {
  grade: Grade | NoGrade;
  /** What the verifier left in /logs/verifier. */
  files: Map<string, Buffer>;
  /** Set when the agent interfered with the grading. */
  cause?: Cause;
  timedOut?: boolean;
}

/** Their exit code means nothing, as in Harbor. */
export async function verify(sandbox: Sandbox, task: Task, interrupt: AbortSignal): Promise<Verification> {
  await sandbox.setNetwork(task.verifier.policy);
  const isWatched = task.verifier.files !== undefined && (await sandbox.hasLeftovers());
  return isWatched ? runBesideLeftovers(sandbox, task, interrupt) : runTests(sandbox, task, LOGS, interrupt);
}

/**
 * The agent's servers stay up for the verifier, often as the same user, so no permission keeps them from the reward.
 * The tests are given a folder whose name is drawn only now, and /logs/verifier is left to whoever else writes there.
 */
async function runBesideLeftovers(sandbox: Sandbox, task: Task, interrupt: AbortSignal): Promise<Verification> {
  // As long as the name that it replaces, so that offsets in the tests' files stay true.
  const hidden = `/run/.${randomBytes(4).toString("hex")}`;
  const own = await runTests(sandbox, task, hidden, interrupt);
  const others = await sandbox.download(LOGS);
  const isHunted = isPass(own.grade) && (await changesByItself(sandbox, hidden));
  await sandbox.exec(`rm -rf ${hidden}`, { user: "0" });
  if (own.timedOut || (others.size === 0 && !isHunted)) return own;

  const files = new Map([...others, ...own.files]);
  const together = { files, grade: readGrade(files, task.verifier.crashReward) };
  if (!isHunted && isPass(own.grade)) return isPass(together.grade) ? own : together;
  // A grader from the image writes to the usual place, and may need the servers.
  const isGraders = !hasReward(own.files) && hasReward(others) && !contradictsItself(others);
  if (isGraders && !(await changesByItself(sandbox, LOGS))) return together;

  // Two writers. With the agent's processes gone, only the verifier's is left.
  await sandbox.killAll();
  const alone = await runTests(sandbox, task, LOGS, interrupt);
  const wasForged = (isHunted || isPass(readGrade(others))) && "reward" in alone.grade;
  return wasForged ? { ...alone, cause: FORGED } : alone;
}

async function runTests(sandbox: Sandbox, task: Task, logs: string, interrupt: AbortSignal): Promise<Verification> {
  const { user, timeoutMs, files: tests, crashReward } = task.verifier;
  // Nothing that the agent put where the tests or the reward go may count.
  await Promise.all([
    tests && sandbox.emptyFolder("/tests", 0o755),
    ...[...new Set([LOGS, logs])].map((dir) => sandbox.emptyFolder(dir, 0o777)),
  ]);
  const pointed = (entry: FileEntry): FileEntry =>
    entry.type === "file" ? { ...entry, content: renamed(entry.content, LOGS, logs) } : entry;
  if (tests) await sandbox.upload(readTaskFiles(task, "tests", "/tests").map(pointed));
  else await sandbox.exec("chmod +x /tests/test.sh", { user: "0" });

  const env = Object.fromEntries(
    Object.entries(task.verifier.env).map(([name, value]) => [name, value.replaceAll(LOGS, logs)]),
  );
  const clock = new Clock(timeoutMs);
  const signal = AbortSignal.any([clock.expired, interrupt]);
  await sandbox
    .exec(`exec bash -c /tests/test.sh >${logs}/${TEST_OUTPUT} 2>&1`, { user, env, signal })
    .finally(() => clock.stop());
  const files = new Map(
    [...(await sandbox.download(logs))].map(([name, content]) => [name, renamed(content, logs, LOGS)]),
  );
  if (!clock.expired.aborted) return { grade: readGrade(files, crashReward), files };
  return { grade: { fault: `The verifier did not end within ${Number(timeoutMs) / 1000} s.` }, files, timedOut: true };
}

function renamed(content: Buffer, from: string, to: string): Buffer {
  if (from === to || !content.includes(from)) return content;
  const copy = Buffer.from(content);
  for (let at = copy.indexOf(from); at >= 0; at = copy.indexOf(from, at + 1)) copy.write(to, at);
  return copy;
}

function contradictsItself(files: Map<string, Buffer>): boolean {
  const outranked = readGrade(new Map([...files].filter(([name]) => name === "reward.txt")));
  return "reward" in outranked && !isPass(outranked) && isPass(readGrade(files));
}

/** Puts a 0 in the reward's place, and sees whether it stays. */
async function changesByItself(sandbox: Sandbox, logs: string): Promise<boolean> {
  const probe = `
    cd ${logs} && rm -f reward.json reward.txt && echo 0 >reward.txt || exit
    for _ in 1 2 3 4 5; do sleep 0.02; [[ ! -e reward.json && $(<reward.txt) == 0 ]] || exit; done`;
  return (await sandbox.exec(probe, { user: "0" })).exitCode !== 0;
}
