import { HARNESS_MOUNT } from "./install/cache.ts";
import { NODE_MOUNT } from "./install/node.ts";
import { PYTHON_MOUNT, PYTHON_PROGRAM } from "./install/python.ts";
import { RIPGREP_MOUNT } from "./install/ripgrep.ts";

export const STATE = "/var/harnessgrid";

/** Places in the sandbox, the same in every trial. */
export const PLACES = {
  node: `${NODE_MOUNT}/bin/node`,
  /** For a harness from PyPI alone. It finds the harness's packages by itself. */
  python: `${PYTHON_MOUNT}/${PYTHON_PROGRAM}`,
  /** The harness's package and its dependencies. */
  modules: `${HARNESS_MOUNT}/node_modules`,
  /** The same, for a harness from PyPI. */
  packages: HARNESS_MOUNT,
  /** Holds the harness's `binary`, under the harness's name. */
  bin: `${HARNESS_MOUNT}/bin`,
  /** For a harness that `needsRipgrep`. */
  ripgrep: `${RIPGREP_MOUNT}/bin/rg`,
  /** The harness's HOME: fresh, and owned by the agent's user. */
  home: `${STATE}/home`,
  /** The profile's instructions, when it has any. */
  instructions: `${STATE}/home/instructions.md`,
  /** Kept with the trial. */
  logs: "/logs/agent",
  /** The task's own variables, each as NAME=VALUE and a NUL, for a harness that can hand them to its tools. */
  taskEnv: `${STATE}/task-env`,
  /** Set as the harness's BASH_ENV, this gives each `bash -c` that it runs the task's HOME and variables back. */
  taskBashEnv: `${STATE}/task-bash-env`,
} as const;
