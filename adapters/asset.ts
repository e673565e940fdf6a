import { readFileSync } from "node:fs";
import { packagePath } from "../support/package-path.ts";

/** The source of a script in `adapters/assets/`, which runs in the sandbox. */
export function asset(name: string): string {
  return readFileSync(packagePath("adapters", "assets", name), "utf8");
}
