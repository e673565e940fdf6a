// How a harness that is a program is put in the sandbox and started.
import { posix } from "node:path";
import { quote } from "../sandbox/quote.ts";
import type { FileEntry, Sandbox } from "../sandbox/types.ts";
import type { Offers } from "./offers.ts";
import { PLACES, STATE } from "./places.ts";

const NOT_FOR_HARNESS = [
  ...["NODE_OPTIONS", "NODE_PATH", "NODE_USE_ENV_PROXY"],
  ...["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"],
];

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
