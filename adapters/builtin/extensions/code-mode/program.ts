// The runner's end of one program. `adapters/assets/run-code.cjs` is the other.

import * as z from "zod";
import type { ConfigOf } from "../../../../profiles/plugins/index.ts";
import { BoundedOutput } from "../../../../sandbox/bounded-output.ts";
import { bounded, clip } from "../../tool.ts";
import { Turns } from "../../turns.ts";
import type { Agent, Tool, ToolCall, ToolResult } from "../../types.ts";
import { nodeCommand, spawnSpeaker } from "../speaker.ts";

const COMMAND = nodeCommand("run-code.cjs");
const MAX_KEPT_BYTES = 2 ** 20;
const MAX_WAITING = { calls: 10_000, bytes: 64 * 2 ** 20 };
/** The sandbox's side keeps the time. This is for when it has been stopped itself. */
const GRACE_MS = 10_000;

const callSchema = z.object({ id: z.number(), name: z.string(), input: z.unknown() });
const endingSchema = z.object({ error: z.string().optional(), wasStopped: z.boolean().optional() });
const messageSchema = z.object({ output: z.string(), call: callSchema, ending: endingSchema }).partial();

interface Program {
  code: string;
  sdk: readonly Tool[];
  isConfined: boolean;
  limits: ConfigOf<"code-mode">;
}

export async function runProgram(agent: Agent, parent: ToolCall, program: Program): Promise<ToolResult> {
  const { code, sdk, isConfined, limits } = program;
  const output = new BoundedOutput(MAX_KEPT_BYTES);
  const turns = new Turns(limits.max_parallel);
  const waiting = { calls: 0, bytes: 0 };
  const faults: unknown[] = [];
  let dropped = 0;
  let ending: z.output<typeof endingSchema> | undefined;

  const end = (how: NonNullable<typeof ending>): void => {
    if (ending) return;
    ending = how;
    // A program that ends by itself keeps what it started, as a shell's command does.
    if (how.wasStopped) guest.kill();
    else guest.endInput();
  };
  const stop = (error: string): void => end({ error, wasStopped: true });
  const send = (message: object): void => guest.write(`${JSON.stringify(message)}\n`);

  function take({ id, name, input }: z.output<typeof callSchema>, bytes: number): void {
    const tool = sdk.find((it) => it.name === name);
    if (!tool) return void send({ id, error: "there is no such tool." });
    waiting.bytes += bytes;
    if (++waiting.calls > MAX_WAITING.calls || waiting.bytes > MAX_WAITING.bytes) {
      return void stop("was stopped with more than 10,000 calls, or 64 MiB of them, waiting.");
    }
    turns.add(tool.concurrent ?? false, async () => {
      waiting.calls--;
      waiting.bytes -= bytes;
      if (ending) return void dropped++;
      try {
        const { text, value = text, isError, note } = await agent.call(name, input, parent);
        // A hook's remark is for the model, whatever the program does with the value.
        if (note) output.push(Buffer.from(`${note}\n`));
        send(isError ? { id, error: text.replace(/^Error: /, "") } : { id, value });
      } catch (fault) {
        faults.push(fault);
        stop("was stopped.");
      }
    });
  }

  const guest = spawnSpeaker(agent, COMMAND, {}, (value, bytes) => {
    const message = ending ? undefined : messageSchema.safeParse(value).data;
    if (message?.output) output.push(Buffer.from(message.output));
    if (message?.call) take(message.call, bytes);
    if (message?.ending) end(message.ending);
  });
  const { timeout_sec: timeoutSec, compute_sec: computeSec, memory_mb: memoryMb } = limits;
  send({ code, names: sdk.map(({ name }) => name), isConfined, timeoutSec, computeSec, memoryMb });
  const timer = setTimeout(stop, timeoutSec * 1000 + GRACE_MS, `was stopped after ${timeoutSec} seconds.`);
  const exitCode = await guest.exited.finally(() => clearTimeout(timer));
  ending ??= { error: `was killed from outside (exit code ${exitCode}), or made a call of over 32 MiB.` };
  // Nothing may still change the files once the model has the result.
  await turns.finished();
  if (faults.length > 0) throw faults[0];
  agent.signal.throwIfAborted();

  const printed = output.toBuffer().toString().trimEnd();
  const error = ending.error && clip(`Error: the program ${ending.error}`);
  return {
    ...bounded(error ? `${error}${printed && `\n\nIts output:\n${printed}`}` : printed),
    ...(error && { isError: true }),
    ...(dropped > 0 && { note: `Calls that had not begun when the program ended, and so never ran: ${dropped}.` }),
  };
}
