import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { quote } from "../sandbox/quote.ts";
import { MAIN } from "../sandbox/types.ts";
import { type EnvironmentConfig, type StepConfig, type TaskConfig, toTimerMs } from "./config.ts";
import {
  type Build,
  baselineOf,
  environmentOf,
  isBuildable,
  policyOf,
  readBuild,
  type Source,
  usedBy,
} from "./environment.ts";
import { asSavedOnLinux, ENTRY_SCRIPTS, portableFiles } from "./files.ts";
import { fetchesTools, installsPackages } from "./installers.ts";
import { hashTree, type TreeEntry } from "./tree.ts";
import type { Artifact, Hook, Verifier } from "./types.ts";

/** DeepSWE's runner calls it after the agent. It writes the patch that the verifier grades. */
export const PRE_ARTIFACTS = "pre_artifacts.sh";
const PRE_ARTIFACTS_TIMEOUT_MS = 600_000;
const TRAPS_A_CRASH = /^trap .*echo -1 *> *\/logs\/verifier\/reward\.txt/m;
export const ARTIFACTS_DIR = "/logs/artifacts";

export interface ReadVerifier {
  verifier: Verifier;
  /** Of the files that it uploads or is built from. */
  filesHash: string;
  /** Its script, if that installs packages on the agent's machine. */
  installer: string | undefined;
}

/** A step's settings go on top of the task's, and its tests on top of the task's tests. */
export function readVerifier(source: Source, step: StepConfig | undefined, agentBuild: Build): ReadVerifier {
  const { folder, config, variables } = source;
  const layers = [
    ...(step ? [{ ...step.verifier, part: `steps/${step.name}/tests` }] : []),
    { ...config.verifier, part: "tests" },
  ];
  const settings = separateSettings(config, step);
  const imaged = settings && layers.find((it) => it.environment?.docker_image || isBuildable(source, it.part));
  const build = imaged ? readBuild(source, imaged.part, imaged.environment?.docker_image) : agentBuild;

  const scripts = layers.map(({ part }) => `${part}/${ENTRY_SCRIPTS.tests}`);
  const script = scripts.find((path) => folder.find(path)) ?? (scripts[0] as string);
  if (!imaged && config.environment.os === "linux") folder.require(script);
  const text = folder.text(script);
  const installer = installsPackages(text) ? script : undefined;
  const tests = imaged
    ? []
    : overlaid(layers.toReversed().map(({ part }) => folder.uploads(part, ENTRY_SCRIPTS.tests)));

  const phase = {
    user: step?.verifier.user ?? config.verifier.user,
    // As in Harbor, a step that sets none has the default and not the task's.
    timeoutMs: toTimerMs((step ?? config).verifier.timeout_sec),
    policy: policyOf(...layers) ?? baselineOf(settings ?? config.environment),
  };
  // Only an agent's prebuilt image gets the loose files of its folder.
  const context = imaged && !isBuildable(source, imaged.part) ? [] : build.context;
  const machine = settings && environmentOf({ ...build, context }, settings, variables);
  const collection = { collect: hooksOf(source, step), artifacts: artifactsOf(config, step) };
  const minReward = step?.min_reward ?? {};
  const verifier = {
    ...phase,
    ...collection,
    collectionHash: hash("sha256", JSON.stringify(collection)),
    env: variables.env({ ...config.verifier.env, ...step?.verifier.env }),
    files: imaged ? undefined : portableFiles(tests),
    environment: machine && { ...usedBy(machine, [phase]), packageInstaller: installer },
    fetches: [text, ...tests.filter(isShellScript).map((it) => readFileSync(it.source, "utf8"))].some(fetchesTools),
    crashReward: folder.find(PRE_ARTIFACTS) || TRAPS_A_CRASH.test(text) ? -1 : undefined,
    minRewards: typeof minReward === "number" ? { reward: minReward } : minReward,
  };
  return {
    verifier,
    filesHash: imaged ? build.contextHash : hashTree(tests),
    installer: settings ? undefined : installer,
  };
}

/** The settings of the verifier's own machine, or undefined when it shares the agent's. */
export function separateSettings(config: TaskConfig, step: StepConfig | undefined): EnvironmentConfig | undefined {
  const layers = [step?.verifier, config.verifier];
  const mode = layers.map((it) => it?.environment_mode ?? (it?.environment && "separate")).find(Boolean);
  return mode === "separate" ? (layers.find((it) => it?.environment)?.environment ?? config.environment) : undefined;
}

function isShellScript({ type, path }: TreeEntry): boolean {
  return type === "file" && path.endsWith(".sh");
}

function overlaid(trees: TreeEntry[][]): TreeEntry[] {
  return [...new Map(trees.flat().map((entry) => [entry.path, entry])).values()];
}

function hooksOf({ folder, config }: Source, step: StepConfig | undefined): Hook[] {
  const hooks = [...config.verifier.collect, ...(step?.verifier.collect ?? [])].map(
    ({ service, command, user, timeout_sec }) => ({ service, command, user, timeoutMs: toTimerMs(timeout_sec) }),
  );
  if (!folder.find(PRE_ARTIFACTS)) return hooks;
  const command = `exec bash -c ${quote(asSavedOnLinux(Buffer.from(folder.text(PRE_ARTIFACTS))).toString(), PRE_ARTIFACTS)}`;
  const user = step?.agent.user ?? config.agent.user;
  return [{ service: MAIN, command, user, timeoutMs: PRE_ARTIFACTS_TIMEOUT_MS }, ...hooks];
}

function artifactsOf(config: TaskConfig, step: StepConfig | undefined): Artifact[] {
  const named = [...config.artifacts, ...(step?.artifacts ?? [])].map(({ service, source, destination, exclude }) => ({
    service,
    source: posix.normalize(source).replace(/(?<=.)\/$/, ""),
    destination: destination || undefined,
    exclude,
  }));
  if (named.some(({ service, source }) => service === MAIN && source === ARTIFACTS_DIR)) return named;
  return [{ service: MAIN, source: ARTIFACTS_DIR, destination: undefined, exclude: [] }, ...named];
}
