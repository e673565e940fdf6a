// Only the kubelet can limit a pod's processes, and it tells a pod nothing of that limit. So each node's is tried.

import { Once } from "../once.ts";
import { quote } from "../quote.ts";
import { SandboxError, SetupError } from "../types.ts";
import { keeperOf } from "./container.ts";
import type { Pod } from "./pod.ts";
import type { Settings } from "./settings.ts";

/** Half of the process ids that a small machine has. */
const MOST_TRIED = 16_384;
const BATCH = 64;

/** Zombies count against the limit and take little memory. Each batch of them has a parent that never reaps. */
const FILL = `trap 'kill -KILL 0' EXIT; exec 3<&0
  batch() { for _ in $(seq $1); do { exec >&-; read _ <&3; } & echo $!; done; exec sleep 600 >&-; }
  left=$1
  while [ $left -gt 0 ]; do
    count=$((left < ${BATCH} ? left : ${BATCH}))
    set -- $(batch $count &)
    [ $# = $count ] || exit
    kill -KILL "$@"; left=$((left - count - 1))
  done
  echo "no limit"`;

/** Nothing else can start in the pod until the zombies are gone. */
const probe = (count: number): string => `set -- /proc/[0-9]*; before=$#
  setsid sh -c ${quote(FILL)} sh ${count} 2>&1 || :
  while set -- /proc/[0-9]*; [ $# -gt $before ]; do :; done`;

export class ProcessLimits {
  /** Set once a node has been found without a limit, so that a run does not start pod after pod to hear the same. */
  refusal: SetupError | undefined;
  readonly #settings: Settings;
  readonly #byNode = new Once<void>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Rejects unless the pod's node holds it to `cap`. Nothing else may be starting in the pod. */
  require(pod: Pod, node: string, cap: number): Promise<void> {
    if (this.#settings.allow.includes("unlimited-processes")) return Promise.resolve();
    return this.#byNode.for(node, () => this.#check(pod, node, Math.min(cap, MOST_TRIED)));
  }

  async #check(pod: Pod, node: string, most: number): Promise<void> {
    const said = await keeperOf(pod).must("try the limit on processes", probe(most));
    if (said.includes("can't fork")) return;
    if (!said.includes("no limit")) throw new SandboxError(`cannot try the limit on processes: ${said}`);
    this.refusal = new SetupError(
      `an agent that forks without end could harm the node ${node}, which lets a pod have over ${most} processes. Set its kubelet's podPidsLimit to ${most} or less, or add "unlimited-processes" to "allow" in ${this.#settings.file}`,
    );
    throw this.refusal;
  }
}
