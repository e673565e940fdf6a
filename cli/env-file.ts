import { parseEnv } from "node:util";
import { readTextFile } from "../support/text-file.ts";

/** A variable that is already set wins, as with Node's and Docker Compose's flag. Among the files, the last does. */
export function loadEnvFiles(files: string[]): void {
  for (const file of files.toReversed()) {
    for (const [name, value] of Object.entries(parseEnv(readTextFile(file)))) process.env[name] ??= value;
  }
}
