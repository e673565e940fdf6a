// Processes in the sandbox that the runner talks to in lines of JSON.
import { addAbortListener } from "node:events";
import { parseJson } from "../../../gateway/protocols/json.ts";
import { quote } from "../../../sandbox/quote.ts";
import type { SandboxProcess } from "../../../sandbox/types.ts";
import { asset } from "../../asset.ts";
import { PLACES } from "../../places.ts";
import type { Inside } from "../workspace.ts";

const MAX_LINE_BYTES = 32 * 2 ** 20;

/** A command that runs a script of `adapters/assets/` on the mounted Node. The task's NODE_OPTIONS are for its own. */
export function nodeCommand(script: string): string {
  return `NODE_OPTIONS= exec ${quote(PLACES.node, "--no-warnings", "-e", `(() => {${asset(script)}})()`)}`;
}

/**
 * Starts a process of the agent's user that speaks JSON, a value a line. Other lines are dropped. It is killed with the
 * agent, or for a line over 32 MiB. Whatever is in the sandbox can write to it, so `onValue` must trust nothing.
 */
export function spawnSpeaker(
  { sandbox, task, signal }: Inside,
  command: string,
  env: Record<string, string>,
  onValue: (value: unknown, bytes: number) => void,
): SandboxProcess {
  let pieces: Buffer[] = [];
  let bytes = 0;
  const process = sandbox.spawn(command, { user: task.agent.user, env }, (chunk) => {
    for (let start = 0; start < chunk.length && bytes <= MAX_LINE_BYTES; ) {
      const newline = chunk.indexOf("\n", start);
      const end = newline < 0 ? chunk.length : newline + 1;
      pieces.push(chunk.subarray(start, end));
      bytes += end - start;
      start = end;
      if (bytes > MAX_LINE_BYTES) return process.kill();
      if (newline < 0) return;
      const value = parseJson(Buffer.concat(pieces).toString());
      if (value !== undefined) onValue(value, bytes);
      [pieces, bytes] = [[], 0];
    }
  });
  const listener = addAbortListener(signal, () => process.kill());
  const release = (): void => listener[Symbol.dispose]();
  process.exited.then(release, release);
  return process;
}
