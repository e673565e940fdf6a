import type { ContextEntry, Environment, NetworkPolicy } from "../sandbox/types.ts";
import type { JudgeUse } from "./judged.ts";

export interface Phase {
  /** A name or a UID. Default: the image's user. */
  user: string | undefined;
  timeoutMs: number | undefined;
  policy: NetworkPolicy;
}

/** A stdio server runs in the sandbox, and a URL is reached from there. */
export type McpServer =
  | { name: string; transport: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { name: string; transport: "streamable-http" | "sse"; url: string; headers: Record<string, string> };

/** As Docker's HEALTHCHECK. */
export interface Healthcheck {
  command: string;
  intervalMs: number;
  timeoutMs: number;
  startPeriodMs: number;
  startIntervalMs: number;
  retries: number;
}

export interface Artifact {
  service: string;
  /** Absolute, or relative to the work directory. */
  source: string;
  /** Its place in the attempt's `artifacts/`. Default: the source's path. */
  destination: string | undefined;
  exclude: string[];
}

export interface Hook {
  service: string;
  command: string;
  user: string | undefined;
  timeoutMs: number;
}

/** All that happens after the agent, and so all that `regrade` lets change. */
export interface Verifier extends Phase {
  env: Record<string, string>;
  /** What goes to /tests, by relative path. Undefined when the verifier's own image has the tests. */
  files: ContextEntry[] | undefined;
  /** Set when it runs on a machine of its own, which gets only the artifacts. */
  environment: Environment | undefined;
  /** One of its shell scripts downloads or installs something. */
  fetches: boolean;
  /** What it writes to reward.txt when it has crashed. */
  crashReward: number | undefined;
  /** Run before the artifacts are taken. */
  collect: Hook[];
  /** They include /logs/artifacts. */
  artifacts: Artifact[];
  /** Covers the hooks and the artifacts. */
  collectionHash: string;
  /** Less than any of these ends the trial. */
  minRewards: Record<string, number>;
}

/** One run of the agent, and its grading. */
export interface Step {
  /** Undefined for a task that has no `[[steps]]`. */
  stepName: string | undefined;
  instruction: string;
  /** Put in the work directory first. A `setup.sh` among them is then run. */
  workdirFiles: ContextEntry[];
  /** To pass before the agent starts. */
  stepHealthcheck: Healthcheck | undefined;
  agent: Phase;
  verifier: Verifier;
  /** Undefined when there is no `solve.sh`. `files` go to /solution. */
  solution: { env: Record<string, string>; files: ContextEntry[] } | undefined;
}

/** Its own `Step` fields are those of the step at hand: the first, until `stepsOf` says otherwise. */
export interface Task extends Step {
  name: string;
  dir: string;
  /** Changes whenever anything that could change a result does. */
  hash: string;
  /** Covers only what the agent is given, so it stays when a verifier or a solution changes. */
  workHash: string;
  metadata: Record<string, unknown>;
  environment: Environment;
  healthcheck: Healthcheck | undefined;
  /** At least one. */
  steps: Step[];
  rewardStrategy: "mean" | "final";
  /** What it needs a judge model for. Undefined when its tests grade it alone. */
  judge: JudgeUse | undefined;
  mcpServers: McpServer[];
  /** A folder of the image that holds `NAME/SKILL.md`. */
  skillsDir: string | undefined;
  /** What the task asks for that no sandbox honours, each as a phrase such as "a TPU". */
  unsupported: string[];
  /** The host variables that it cannot do without and has not been passed. */
  missingVariables: string[];
}
