import { quote } from "./quote.ts";
import { SetupError } from "./types.ts";

export interface Account {
  home: string;
  /** Bash source that replaces a root shell with `command`, run as this account. */
  execute(command: string): string;
}

/** One program, with literal words and redirections. It means the same in any shell, so it needs no new one. */
const PLAIN_EXEC = /^exec( ([\w./-]|'[^']*'|\\')+)+( \d?>&?[\w./-]+)*$/;

export const ROOT: Account = {
  home: "/root",
  execute: (command) => (PLAIN_EXEC.test(command) ? command : `exec bash -p -c ${quote(command)}`),
};

/** Prints what `findAccount` needs. */
export const ACCOUNT_PROBE = `
  exec 2>/dev/null
  printf '%s\\0' "$(</etc/passwd)" "$(</etc/group)"
  if [[ $(setpriv --help) == *--reuid* ]]; then printf setpriv; elif hash su; then printf su; fi`;

export function isRoot(user: string): boolean {
  return /^((root|0)(:(root|0))?)?$/.test(user);
}

/** Resolves `user[:group]`, by name or number, as Docker does. */
export function findAccount(spec: string, probe: string): Account {
  const [passwd = "", group = "", switcher] = probe.split("\0");
  const rows = (table: string): string[][] => table.split("\n").map((line) => line.split(":"));
  const lookUp = (table: string, key: string): string[] | undefined => {
    const row = rows(table).find(([name, , id]) => name === key || id === key);
    if (row || /^\d+$/.test(key)) return row;
    throw new SetupError(`the image has no user or group "${key}"`);
  };

  const [user = "", groupKey] = spec.split(":");
  const [name, , uid = user, primaryGid = "0", , home = "/"] = lookUp(passwd, user) ?? [];
  const gid = groupKey ? (lookUp(group, groupKey)?.[2] ?? groupKey) : primaryGid;
  const memberships = rows(group).filter(([, , , members]) => !groupKey && name && members?.split(",").includes(name));
  const groups = [gid, ...memberships.map(([, , id]) => id)].join(",");

  let prefix: string;
  if (switcher === "setpriv") prefix = `setpriv ${quote("--reuid", uid, "--regid", gid, "--groups", groups)} bash -p`;
  else if (switcher === "su" && name && !groupKey) prefix = `su -p -s "$BASH" ${quote(name)}`;
  else
    throw new SetupError(`running as user "${spec}" needs setpriv (util-linux) in the image, or su and a named user`);

  // The pipes are root's, and `>/dev/stderr` opens them again.
  return { home, execute: (command) => `chmod 666 /proc/self/fd/[01]; exec ${prefix} -c ${quote(command)}` };
}
