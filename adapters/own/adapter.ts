// Turns what a harness file says into an adapter.

import { hideValues } from "../../support/hide-values.ts";
import { hasNetwork } from "../../tasks/steps.ts";
import type { Task } from "../../tasks/types.ts";
import { type CliHarness, gist, type LaunchContext, overStdin, PLACES, runMetered } from "../cli-harness.ts";
import { installing, nodePart, type Part, packageParts } from "../install/parts.ts";
import { type Launch, stage } from "../launch.ts";
import { INSTRUCTION, pythonLaunch } from "../python-launch.ts";
import type { Adapter, AgentContext, AgentOutcome } from "../types.ts";
import { acpDriver } from "./acp.ts";
import { type Definition, releaseOf, templatesOf } from "./definition.ts";
import { folderCopy } from "./folder.ts";
import { hostValues } from "./host-variables.ts";
import { fill, type Placeholder, placeholdersIn } from "./placeholders.ts";

const FOLDER_MOUNT = "/opt/harnessgrid/folder";
const INSTRUCTION_FILE = "instruction.md";
/** Linux allows one argument or variable 128 KiB. */
const MAX_ARGUMENT_BYTES = 120 * 1024;

/** A command of the package runs on the cache's Node, since the image may have none. `-p` leaves BASH_ENV unread. */
const NPM_COMMAND = `own=${PLACES.modules}/.bin/$0
[[ -f $own ]] || exec "$0" "$@"
read -r -n 200 first < "$own"
[[ $first == '#!'*node* ]] && exec ${PLACES.node} "$own" "$@"
exec "$own" "$@"`;

/** All that decides what a harness of one's own does. */
export interface OwnHarness {
  /** Its `folder` is an absolute path. */
  definition: Definition;
  folder_hash: string | null;
}

export function ownAdapter(name: string, version: string, own: OwnHarness, shipped: Adapter[]): Adapter {
  const { definition } = own;
  const { protocol, model, host_env: variables = [] } = definition;
  const drive = definition.acp ? acpDriver(definition.authenticate) : overStdin;
  const crash = (output: string, exitCode: number): string | undefined =>
    exitCode === 0 ? undefined : `${name} failed: ${gist(Buffer.from(output), exitCode)}`;
  const runOwn = (context: AgentContext): Promise<AgentOutcome> =>
    runMetered({ name, crash, launch: (access) => launchOf(definition, context.task, access) }, context, drive);

  async function runUnmetered(context: AgentContext, model: string): Promise<AgentOutcome> {
    const { sandbox, task, signal } = context;
    const values = hostValues(name, variables);
    const launch = launchOf(definition, task, { model, workdir: sandbox.workdir, origin: "", token: "" });
    const ended = await drive(await stage(sandbox, { ...launch, env: { ...launch.env, ...values } }), context);
    if (signal.aborted || ended.exitCode === 0) return { log: ended.output };
    // Hidden before it is cut short, which could leave half a value.
    const said = gist(hideValues(ended.output, values), ended.exitCode);
    const setupFault = `${name} failed, and with no meter a fault of its provider cannot be ruled out: ${said}`;
    return { setupFault, log: ended.output };
  }

  return {
    name,
    version,
    protocols: protocol ? [protocol] : [],
    profiles: ["standard"],
    ...(model && { unmetered: { model, variables } }),
    ...installing(partsOf(own, shipped)),
    refusal: (task) => refusalOf(name, definition, task),
    run: (context) => (model ? runUnmetered(context, model) : runOwn(context)),
  };
}

function partsOf({ definition, folder_hash }: OwnHarness, shipped: Adapter[]): Parameters<typeof installing>[0] {
  const { folder } = definition;
  const copy: Part[] = folder && folder_hash ? [{ entry: folderCopy(folder, folder_hash), target: FOLDER_MOUNT }] : [];
  const release = releaseOf(definition);
  const needsNode = !definition.unmetered || placeholdersIn(templatesOf(definition)).has("node");
  if (!release) return (_, platform) => (needsNode ? [...copy, nodePart(platform)] : copy);
  // A package that harnessgrid ships an adapter for shares that adapter's lock and install.
  const known = (shipped as Partial<CliHarness>[]).find(
    (it): it is CliHarness => it.package === release.package && (it.registry ?? "npm") === release.registry,
  );
  const published = known ?? { ...release, name: `${release.registry}/${release.package}`, version: "" };
  return (_, platform) => [...copy, ...packageParts(published, release.version, platform)];
}

function refusalOf(name: string, definition: Definition, { steps }: Task): string | undefined {
  if (definition.unmetered && !steps.every(hasNetwork)) {
    return `${name} is unmetered, so it needs the network to reach its model, and this task has none`;
  }
  const { command, env } = templatesOf(definition);
  const isArgument = placeholdersIn([definition.pypi ? [] : command, env]).has("instruction");
  if (isArgument && steps.some(({ instruction }) => Buffer.byteLength(instruction) > MAX_ARGUMENT_BYTES)) {
    return `its instruction is too long for ${name}'s {{instruction}}. Use standard input or {{instruction_file}}`;
  }
  return undefined;
}

function launchOf(
  definition: Definition,
  { instruction }: Task,
  { origin, token, model, workdir }: Pick<LaunchContext, "origin" | "token" | "model" | "workdir">,
): Launch {
  const { npm, pypi } = definition;
  const values: Record<Placeholder, string> = {
    ...{ gateway: origin, token, model, instruction, workdir },
    ...{ home: PLACES.home, logs: PLACES.logs, node: PLACES.node, task_env: PLACES.taskBashEnv },
    instruction_file: `${PLACES.home}/${INSTRUCTION_FILE}`,
    folder: FOLDER_MOUNT,
    packages: pypi ? PLACES.packages : PLACES.modules,
  };
  const textOf = (name: string, [part]: PropertyKey[]): string =>
    pypi && name === "instruction" && part === "command" ? INSTRUCTION : values[name as Placeholder];
  const templates = templatesOf(definition);
  const { acp = [], command = acp, env, files } = fill(templates, textOf);
  const texts = Object.entries(files).map(([path, it]) => [path, typeof it === "string" ? it : JSON.stringify(it)]);
  if (placeholdersIn(templates).has("instruction_file")) texts.push([INSTRUCTION_FILE, instruction]);
  const launch = { command, env, files: Object.fromEntries(texts) };
  if (pypi) return pythonLaunch(launch);
  return npm ? { ...launch, command: ["bash", "-pc", NPM_COMMAND, ...command] } : launch;
}
