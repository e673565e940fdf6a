import { existsSync } from "node:fs";
import { posix } from "node:path";
import { merged } from "../profiles/values.ts";
import { quote } from "../sandbox/quote.ts";
import { type ExecResult, type FileEntry, type Platform, type Sandbox, SetupError } from "../sandbox/types.ts";
import { type CacheEntry, ensure, HARNESS_MOUNT } from "./install/cache.ts";
import { NODE_MOUNT, nodeRuntime } from "./install/node.ts";
import { type NpmHarness, npmPackage } from "./install/npm.ts";
import { type PypiHarness, pypiPackage } from "./install/pypi.ts";
import { PYTHON_MOUNT, pythonRuntime } from "./install/python.ts";
import { RIPGREP_MOUNT, ripgrep } from "./install/ripgrep.ts";
import { MIN_GLIBC } from "./install/runtime.ts";
import { assertServersAnswer, type Offers, offersOf, type Server } from "./offers.ts";
import { PLACES, STATE } from "./places.ts";
import type { Adapter, AgentContext, AgentOutcome, ModelAccess } from "./types.ts";

export { PLACES };

const NOT_FOR_HARNESS = [
  ...["NODE_OPTIONS", "NODE_PATH", "NODE_USE_ENV_PROXY"],
  ...["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"],
];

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

export interface Launch {
  /**
   * The program and its arguments. The instruction is its standard input. It has finished when it exits or sends
   * SIGUSR1 to its parent: a harness whose exit would kill the servers that the agent started signals and stays.
   */
  command: string[];
  env: Record<string, string>;
  /** By path under HOME. One that starts with `#!` is a program. */
  files: Record<string, string>;
  /** Default: the work directory. */
  cwd?: string;
}

/** A harness that is a program in the sandbox. */
export interface CliHarness
  extends NpmHarness,
    PypiHarness,
    Omit<Adapter, "name" | "version" | "run" | "install" | "isInstalled"> {
  /** Where `package` is published. Default: npm. */
  registry?: "npm" | "pypi";
  needsRipgrep?: boolean;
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

/** A folder of the cache, and where a sandbox sees it. */
export interface Part {
  entry: CacheEntry;
  target: string;
}

export function cliHarness(harness: CliHarness): Adapter {
  return {
    nativeOptions: ["args", "env", "config"],
    ...harness,
    ...installing((version, platform) => packageParts(harness, version, platform)),
    run: (context) => runMetered(harness, context),
  };
}

export function packageParts(
  harness: Omit<CliHarness, "launch" | "crash" | "protocols" | "profiles">,
  version: string,
  platform: Platform,
): Part[] {
  if (harness.registry !== "pypi") {
    const search = harness.needsRipgrep ? [{ entry: ripgrep(platform), target: RIPGREP_MOUNT }] : [];
    return [{ entry: npmPackage(harness, version, platform), target: HARNESS_MOUNT }, nodePart(platform), ...search];
  }
  return [
    { entry: pypiPackage(harness, version, platform), target: HARNESS_MOUNT },
    { entry: pythonRuntime(platform), target: PYTHON_MOUNT },
    nodePart(platform),
  ];
}

/** The relay to the gateway runs on it, whatever the harness does. */
export function nodePart(platform: Platform): Part {
  return { entry: nodeRuntime(platform), target: NODE_MOUNT };
}

export function installing(
  parts: (version: string, platform: Platform) => Part[],
): Required<Pick<Adapter, "install" | "isInstalled">> {
  return {
    async install(version, platform, report) {
      const needed = parts(version, platform);
      for (const { entry } of needed) await ensure(entry, report);
      return needed.map(({ entry, target }) => ({ source: entry.dir, target }));
    },
    isInstalled: (version, platform) => parts(version, platform).every(({ entry }) => existsSync(entry.dir)),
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

/** Writes a launch into the sandbox, and gives the command that starts it. */
export async function stage(sandbox: Sandbox, launch: Launch, offers?: Offers): Promise<string> {
  await sandbox.upload([
    { type: "directory", path: STATE, mode: 0o1777 },
    file(`${STATE}/launch`, launchScript(launch, offers?.prepare)),
    { type: "directory", path: `${STATE}/seed`, mode: 0o755 },
    ...Object.entries(launch.files).map(([path, text]) => file(posix.join(STATE, "seed", path), text)),
    ...(offers?.files ?? []).map((entry) => ({ ...entry, path: posix.join(STATE, "seed", entry.path) })),
  ]);
  return `. ${STATE}/launch`;
}

function file(path: string, text: string): FileEntry {
  return { type: "file", path, mode: text.startsWith("#!") ? 0o755 : 0o644, content: Buffer.from(text) };
}

/** PATH stays the task's. The script is a file so that neither the token nor the settings are in the process list. */
function launchScript({ command, env, cwd = "." }: Launch, prepare = ""): string {
  const exports = Object.entries({ ...env, HOME: PLACES.home }).map(([name, value]) => `${name}=${value}`);
  const changed = quote(...Object.keys(env), ...NOT_FOR_HARNESS, "HOME", "no_proxy", "NO_PROXY");
  return `
{ echo unset ${changed}; declare -p ${changed} 2>/dev/null; echo '[[ ! -r \${BASH_ENV-} ]] || . "$BASH_ENV"'; } > ${PLACES.taskBashEnv}
for name in $(compgen -e); do printf '%s=%s\\0' "$name" "\${!name}"; done > ${PLACES.taskEnv}
mkdir -p ${PLACES.home} && cp -Rf ${STATE}/seed/. ${PLACES.home} && cd ${quote(cwd)} || exit
${prepare}
unset ${NOT_FOR_HARNESS.join(" ")}
bypass=\${no_proxy:-\${NO_PROXY:-}}
[[ $bypass == '*' ]] || bypass=127.0.0.1\${bypass:+,$bypass}
export no_proxy="$bypass" NO_PROXY="$bypass" ${quote(...exports)}
# Out of the way of an agent's "pkill bash".
printf harnessgrid 2>/dev/null > /proc/self/comm
trap 'exit 0' USR1
${quote(...command)} <&0 &
wait $!
`;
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
