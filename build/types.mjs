// Writes the API's types. tsc emits a file for every module behind the API, and only those that its types name are kept.
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const [ALL, KEPT] = ["dist/all-types", "dist/types"];
const tsc = (...args) => execFileSync("tsc", args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

execFileSync("tsc", ["--project", "api", "--outDir", ALL], { stdio: "inherit" });
const named = tsc("--ignoreConfig", "--listFilesOnly", "--module", "nodenext", join(ALL, "api/index.d.ts"));
for (const file of named.trim().split("\n")) {
  const path = relative(ALL, file);
  if (path.startsWith("..")) continue;
  mkdirSync(dirname(join(KEPT, path)), { recursive: true });
  renameSync(file, join(KEPT, path));
}
rmSync(ALL, { recursive: true });
