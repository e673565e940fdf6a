// Names this process on what it makes, so that a later one can tell what is abandoned from what is in use.
import { hash } from "node:crypto";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

export const OWNER_LABEL = "harnessgrid.owner";
export const OWNER_PATTERN = /([0-9a-f]{12})-(\d+)-(\d+)/;

const HAS_PROC = existsSync("/proc/self/ns/pid");
/** The user, and the place in which a process id means something. */
const PLACE = hash(
  "sha256",
  JSON.stringify([hostname(), machineId(), process.getuid?.(), HAS_PROC && readlinkSync("/proc/self/ns/pid")]),
).slice(0, 12);

/** Fit for a file name, and for a label in Docker or Kubernetes. */
export const OWNER = `${PLACE}-${process.pid}-${startOf("self")}`;

/** For what a user's runs share, and which no process holds. */
export const LASTING_OWNER = `${PLACE}-0-0`;

/** `foreign` is another user's or another machine's, which may well be running. */
export type Ownership = "abandoned" | "live" | "foreign";

export function ownershipOf(owner: string | undefined): Ownership {
  const [whole, place, pid = "", start] = OWNER_PATTERN.exec(owner ?? "") ?? [];
  if (whole !== owner || place !== PLACE) return "foreign";
  return pid !== "0" && startOf(pid) === start ? "live" : "abandoned";
}

/** Process ids are used again, so the time of its start goes with one. Undefined once it has ended. */
function startOf(pid: string): string | undefined {
  try {
    if (!HAS_PROC) return pid === "self" || process.kill(Number(pid), 0) ? "0" : undefined;
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch (error) {
    if (["ENOENT", "ESRCH", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

function machineId(): string {
  return existsSync("/etc/machine-id") ? readFileSync("/etc/machine-id", "latin1") : "";
}
