import type { AgentContext } from "../../adapters/types.ts";
import { ignoringLoss } from "../../sandbox/channel.ts";
import { quote } from "../../sandbox/quote.ts";

const TERMINAL_FILE = "/dev/shm/.harnessgrid-terminal";
const PYTHON_TERMINAL =
  "import os, pty, sys; s = pty.spawn(['bash', '-c', sys.argv[1]]); sys.exit(os.WEXITSTATUS(s) if os.WIFEXITED(s) else 128 + os.WTERMSIG(s))";

/** Joins this process's own input and output to a command, or a shell, run as the agent. Gives its exit code. */
export async function attachShell({ sandbox, task, signal: stop }: AgentContext, words: string[]): Promise<number> {
  const { stdin, stdout } = process;
  const { user } = task.agent;
  // One word is a script, as for `bash -c`. Several are a program and its arguments.
  const command = words.length > 1 ? quote(...words) : (words[0] ?? "exec bash");
  const sized = (): string => `rows ${stdout.rows} cols ${stdout.columns}`;
  const inTerminal = quote(`stty ${sized()}; tty 2>/dev/null >${TERMINAL_FILE}; ${command}`);
  // The channel is a pipe, so the terminal has to be made inside.
  const launchers = {
    script: `SHELL=$BASH exec script -qefc ${inTerminal} /dev/null`,
    python3: `exec python3 -c ${quote(PYTHON_TERMINAL)} ${inTerminal}`,
  };
  const isInteractive = stdin.isTTY && stdout.isTTY;
  const probe =
    "if script -qec : /dev/null >/dev/null; then echo script; elif hash python3; then echo python3; fi 2>/dev/null";
  const tool = isInteractive ? (await sandbox.exec(probe, { user })).output.toString().trim() : "";
  const launcher = tool === "script" || tool === "python3" ? launchers[tool] : undefined;
  const plain = isInteractive && words.length === 0 ? "exec bash -i" : command;

  const env: Record<string, string> = launcher ? { TERM: "xterm-256color" } : {};
  const job = sandbox.spawn(launcher ?? plain, { user, env }, (chunk) => stdout.write(chunk));
  const resize = (): void => ignoringLoss(sandbox.exec(`stty ${sized()} <"$(<${TERMINAL_FILE})"`, { user }));
  if (launcher) {
    stdin.setRawMode(true);
    stdout.on("resize", resize);
  }
  stdin.on("data", job.write).on("end", job.endInput).resume();
  stop.addEventListener("abort", job.kill);
  try {
    return await job.exited;
  } finally {
    stop.removeEventListener("abort", job.kill);
    stdin.off("data", job.write).off("end", job.endInput).pause();
    stdout.off("resize", resize);
    if (launcher) stdin.setRawMode(false);
  }
}
