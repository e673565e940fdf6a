// How `guest/supervisor.sh` comes to run in an image that holds nothing of ours.
import { readFileSync } from "node:fs";
import { packagePath } from "../support/package-path.ts";
import { quote } from "./quote.ts";

const SUPERVISOR = readFileSync(packagePath("sandbox/guest/supervisor.sh"), "utf8").replace(/^\s*#.*\n/gm, "");

/** Runs a script and nothing else: bash would read BASH_ENV and, when stdin is a socket, ~/.bashrc. */
export const PLAIN_BASH = ["bash", "--norc", "-p", "-c"];

/** Given a length, bash reads in blocks, and otherwise a byte at a time. */
const LOAD = 'ulimit -Su "$1"; read -r hg_length; IFS= read -r -N "$hg_length" hg_script; eval "$hg_script"';

/**
 * What a sandbox runs as process 1. Bash sizes a table of ended jobs by the limit on processes that it starts under,
 * which comes to half a megabyte, so it is started again under a low one that it at once puts back.
 */
export const SUPERVISOR_COMMAND = [
  ...PLAIN_BASH,
  `hg_limit=$(ulimit -Su); ulimit -Su 256 2>/dev/null; exec "$BASH" ${quote(...PLAIN_BASH.slice(1), LOAD)} bash "$hg_limit"`,
];

/** The first thing on the channel. It must be ASCII, since the image's locale decides what a character is. */
export function supervisorText(switchMarker: string, exitMarker: string): string {
  const text = `hg_switch=${quote(switchMarker)} hg_exit=${quote(exitMarker)}\n${SUPERVISOR}`;
  return `${text.length}\n${text}`;
}
