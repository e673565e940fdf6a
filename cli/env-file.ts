import { parseEnv } from "node:util";
import { PROXY_VARIABLE } from "../support/proxy.ts";
import { readTextFile } from "../support/text-file.ts";

/** A variable that is already set wins, as with Node's and Docker Compose's flag. Among the files, the last does. */
export function loadEnvFiles(files: string[]): void {
  for (const file of files.toReversed()) {
    const fresh = Object.entries(parseEnv(readTextFile(file))).filter(([name]) => !isSet(name));
    Object.assign(process.env, Object.fromEntries(fresh));
  }
}

/** A proxy variable is one setting in either letter case. */
function isSet(name: string): boolean {
  const spellings = PROXY_VARIABLE.test(name) ? [name.toLowerCase(), name.toUpperCase()] : [name];
  return spellings.some((it) => process.env[it] !== undefined);
}
