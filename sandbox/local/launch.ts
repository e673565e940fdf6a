import { type ChildProcess, spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { quote } from "../quote.ts";
import { PLAIN_BASH, SUPERVISOR_COMMAND } from "../supervisor.ts";
import { tarOf } from "../tar.ts";
import { type Caps, type Mount, SandboxError } from "../types.ts";
import { NEW_ROOT, rootEntries, WORKSHOP } from "./root.ts";

const NOBODY = 65_534;
/** Each takes about a kilobyte of the kernel's memory, which the size of a tmpfs does not count. */
const MAX_FILES = "1m";
/** Enough to be root over the sandbox's own files. They reach no file whose owner is not mapped. */
const KEPT_CAPABILITIES = "-all,+dac_override,+fowner";

export interface Launch {
  mounts: Mount[];
  secret: string[];
  env: Record<string, string>;
  /** Undefined for all of them. */
  cores: number[] | undefined;
  caps: Caps;
}

/** Starts the supervisor as process 1 of new namespaces. It ends, with all it holds, when its stdin closes. */
export function launch({ mounts, secret, env, cores, caps }: Launch): ChildProcess {
  // Root inside must never be the real root.
  const isRoot = process.getuid?.() === 0;
  // Nobody cannot open a source in root's home, so root first mounts each where it can.
  const isStaged = isRoot && mounts.length > 0;
  const reach = (index: number): string => (isStaged ? `${WORKSHOP}/staged/${index}` : (mounts[index]?.source ?? ""));

  // The task's variables are set only once the host is out of sight: PATH and LD_PRELOAD choose what runs.
  // They come in a file, since this script stays in the host's process list and a value may be a secret.
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}\0`);
  const assemble = `
    set -e
    ${isStaged ? "" : mountWorkshop(caps, "")}
    cd ${WORKSHOP}
    tar -xpPf - --no-same-owner <&3
    mapfile -d '' variables <variables
    # Whatever the runner itself inherited would lead out to the host.
    for fd in /proc/self/fd/*; do fd=\${fd##*/}; ((fd < 3)) || exec {fd}<&-; done
    mount --all --fstab fstab
    echo 0x9 >sys/class/net/lo/flags
    cd ${NEW_ROOT}
    pivot_root . mnt
    umount --lazy /mnt
    ulimit -u ${caps.processes} 2>/dev/null || :
    # In a namespace of its own an agent could mount a tmpfs of any size.
    { echo 0 >/proc/sys/user/max_user_namespaces; } 2>/dev/null || :
    exec setpriv --no-new-privs --bounding-set=${KEPT_CAPABILITIES} env -i "\${variables[@]}" ${quote(...SUPERVISOR_COMMAND)}`;
  const isolate = [
    ...(cores ? ["taskset", "--cpu-list", cores.join(",")] : []),
    ...["unshare", "--user", "--map-root-user", "--mount", "--pid", "--ipc", "--fork", "--kill-child"],
    // Made after the user is mapped, the loopback device is ours to bring up through sysfs, with no `ip` command.
    ...["unshare", "--net", ...PLAIN_BASH, assemble],
  ];
  const stage = `
    set -e
    ${mountWorkshop(caps, `,uid=${NOBODY},gid=${NOBODY}`)}
    mkdir -m 755 ${WORKSHOP}/staged
    stage() { if [[ -d $1 ]]; then mkdir "$2"; else : >"$2"; fi; mount --rbind -- "$1" "$2"; }
    ${mounts.map(({ source }, index) => `stage ${quote(source, reach(index))}`).join("\n")}
    exec setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups ${quote(...isolate)}`;

  const [program = "", ...args] = isStaged ? ["unshare", "--mount", ...PLAIN_BASH, stage] : isolate;
  const content = Buffer.from(variables.join(""));
  const entries = [
    ...rootEntries(mounts, secret, reach),
    { type: "file", path: "variables", mode: 0o600, content } as const,
  ];
  const archive = Buffer.concat([...tarOf(entries)]);
  const child = spawn(program, args, {
    cwd: "/",
    env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" },
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    // A session of its own keeps the user's terminal out of reach.
    detached: true,
    ...(isRoot && !isStaged ? { uid: NOBODY, gid: NOBODY } : {}),
  });
  // Node makes no streams when it is out of descriptors.
  if (!child.stdio) {
    child.on("error", () => {});
    throw new SandboxError("the runner has too many files open. Lower the concurrency, or raise ulimit -n");
  }
  // An early exit is reported through the channel, with its reason.
  (child.stdio[3] as Writable).on("error", () => {}).end(archive);
  return child;
}

function mountWorkshop({ diskMb }: Caps, options: string): string {
  return `mount -t tmpfs -o mode=755,size=${diskMb}m,nr_inodes=${MAX_FILES}${options} sandbox ${WORKSHOP}`;
}
