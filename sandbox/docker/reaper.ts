import { type ChildProcess, spawn } from "node:child_process";
import type { Engine } from "./engine.ts";

/** Waits for its input to close, which the runner's death does too. A removal can lose a race, and is tried again. */
const REAPER = `
  filter=$1; read _
  remove() { ids=$(docker "$1" ls "$2" --filter "$filter") && { [ -z "$ids" ] || docker "$1" rm $3 $ids; }; }
  reap() {
    for _ in 1 2 3 4 5; do
      remove container -aq -fv && remove network -q && remove volume -q && return
      sleep 1
    done
  }
  reap`;

/** Starts a process that outlives this one, to remove all that has the label. `andThen` is more for it to do, in `sh`. */
export function startReaper({ variables }: Engine, label: string, andThen = ""): ChildProcess {
  const reaper = spawn("sh", ["-c", `${REAPER}\n${andThen}`, "harnessgrid-reaper", `label=${label}`], {
    cwd: "/",
    env: { ...process.env, ...variables },
    stdio: ["pipe", "ignore", "ignore"],
    // Ctrl-C must not end it before its work.
    detached: true,
  });
  reaper.stdin?.on("error", () => {});
  return reaper.on("error", () => {});
}
