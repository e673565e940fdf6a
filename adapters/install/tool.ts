import { proxyEnvironment } from "../../support/proxy.ts";

const TIMEOUT_MS = 20 * 60_000;
const SHOWN_LINES = 12;
/** What a tool prints is parsed or quoted, whatever the user asks of their terminal. */
const NO_COLOUR = { NO_COLOR: "1", FORCE_COLOR: undefined, CLICOLOR_FORCE: undefined };

/** Runs a program on the host and returns its standard output. A failure's message ends with what the program said. */
export async function runTool(program: string, args: string[], env: Record<string, string> = {}): Promise<string> {
  const { execa } = await import("execa");
  const variables = { ...proxyEnvironment(), ...NO_COLOUR, ...env };
  const result = await execa(program, args, { env: variables, stdin: "ignore", timeout: TIMEOUT_MS, reject: false });
  if (!result.failed) return result.stdout;
  if (result.code === "ENOENT") throw new Error(`${program} is not on PATH.`);
  if (result.timedOut) throw new Error(`${program} did not finish in ${TIMEOUT_MS / 60_000} minutes.`);
  throw new Error(`${program} failed:\n${(result.stderr || result.stdout).split("\n", SHOWN_LINES).join("\n")}`);
}
