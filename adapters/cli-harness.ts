import { merged } from "../profiles/values.ts";
import { type ExecResult, type Sandbox, SetupError } from "../sandbox/types.ts";
import { installing, type Packaged, packageParts } from "./install/parts.ts";
import { MIN_GLIBC } from "./install/runtime.ts";
import { type Launch, stage } from "./launch.ts";
import { assertServersAnswer, offersOf, type Server } from "./offers.ts";
import { PLACES } from "./places.ts";
import type { Adapter, AgentContext, AgentOutcome, ModelAccess } from "./types.ts";

export { PLACES };

export interface LaunchContext
  extends Pick<AgentContext, "profile">,
    Pick<ModelAccess, "vendor" | "endpoint" | "translated"> {
  /** The gateway on the sandbox's loopback, with no path. */
  origin: string;
  token: string;
  model: string;
  workdir: string;
  /** The profile's and the task's. */
  servers: Server[];
  /** The profile or the task brings skills, which are then in `skillsHome`. */
  hasSkills: boolean;
  /** The harness's settings, with the `config` of its own section of the profile merged over them. */
  configured<Settings extends object>(settings: Settings): Settings;
}

/** A harness that is a program in the sandbox. */
export interface CliHarness extends Packaged, Omit<Adapter, "name" | "version" | "run" | "install" | "isInstalled"> {
  /** The folder under HOME in which it looks for `NAME/SKILL.md`. */
  skillsHome?: string;
  launch(context: LaunchContext): Launch;
  /** It takes input that starts with a slash for a command of its own, so such an instruction gets a heading. */
  slashCommands?: boolean;
  /** One sentence on how the harness went wrong, or undefined when it ended normally. Default: by exit code. */
  crash?(output: string, exitCode: number): string | undefined;
}

/** Runs a staged command on the instruction, until the harness has finished or the signal aborts. */
export type Driver = (command: string, context: AgentContext) => Promise<Pick<ExecResult, "exitCode" | "output">>;

export function cliHarness(harness: CliHarness): Adapter {
  return {
    nativeOptions: ["args", "env", "config"],
    ...harness,
    ...installing((version, platform) => packageParts(harness, version, platform)),
    run: (context) => runMetered(harness, context),
  };
}

export const overStdin: Driver = (command, { sandbox, task, signal }) =>
  sandbox.exec(command, { user: task.agent.user, stdin: Buffer.from(task.instruction), signal });

export async function runMetered(
  harness: Pick<CliHarness, "name" | "launch" | "crash" | "slashCommands" | "skillsHome">,
  context: AgentContext,
  drive = overStdin,
): Promise<AgentOutcome> {
  const { sandbox, task, profile, model, signal } = context;
  let connected = false;
  const port = await sandbox
    .listen(PLACES.node, (connection) => {
      connected = true;
      model.accept(connection);
    })
    .catch(async (error: unknown) => {
      await assertRuntimeStarts(harness.name, sandbox);
      throw error;
    });

  const origin = `http://127.0.0.1:${port}`;
  const { token, vendor, endpoint, translated } = model;
  await assertServersAnswer(context).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (signal.aborted) return {};
  const offers = offersOf(context, harness.skillsHome);
  const { args = [], env, config = {} } = profile.harnesses?.[harness.name] ?? {};
  const own = harness.launch({
    origin,
    token,
    model: model.name,
    vendor,
    endpoint,
    translated,
    workdir: sandbox.workdir,
    profile,
    servers: offers.servers,
    hasSkills: Boolean(profile.skills ?? task.skillsDir),
    configured: (settings) => merged(settings, config),
  });
  const launch = { ...own, command: [...own.command, ...args], env: { ...own.env, ...env } };
  const instruction = harness.slashCommands ? task.instruction.replace(/^(?=\s*\/)/, "Task:\n") : task.instruction;
  const { exitCode, output } = await drive(await stage(sandbox, launch, offers), {
    ...context,
    task: { ...task, instruction },
  });
  if (signal.aborted) return { log: output };

  // The model had no turn, so this says nothing of it.
  if (!connected) {
    return {
      setupFault: `${harness.name} ended before its first model request: ${gist(output, exitCode)}`,
      log: output,
    };
  }
  if (harness.crash) return { crash: harness.crash(output.toString(), exitCode), log: output };
  return { crash: exitCode === 0 ? undefined : `${harness.name} exited with code ${exitCode}.`, log: output };
}

/** Asked only after a failure, so that a good image pays nothing for it. */
export async function assertRuntimeStarts(name: string, sandbox: Sandbox): Promise<void> {
  const { exitCode, output } = await sandbox.exec(
    `NODE_OPTIONS= ${PLACES.node} --version && exit; compgen -G '/lib/ld-musl-*'; echo "machine: $HOSTTYPE"; exit 1`,
  );
  if (exitCode === 0) return;
  const said = output.toString();
  const needs = `${name} needs an image with glibc ${MIN_GLIBC} or later, for x64 or arm64`;
  if (said.includes("/ld-musl-")) throw new SetupError(`${needs}, and this one uses musl, as Alpine does.`);
  throw new SetupError(`${needs}. Its Node does not start in this one: ${gist(output, exitCode)}`);
}

/** A program's last words on one line, without stack frames. */
export function gist(output: Buffer, exitCode: number): string {
  const lines = output.toString().split("\n");
  const said = lines.filter((line) => !/^\s+at /.test(line)).join(" ");
  return `${said.replace(/\s+/g, " ").trim().slice(-600)} (exit code ${exitCode})`.trim();
}
