import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";

process.chdir(mkdtempSync("/tmp/check-"));
const other = { url: "b", revision: 1 };
writeFileSync("bookmarks.json", JSON.stringify({ news: { url: "a", revision: 4 }, other }));
for (const [wanted, ...args] of [
  [64, "news"],
  [66, "gone", "x"],
  [73, "news", "OTHER"],
  [0, "News", "Daily"],
]) {
  const { status, stdout } = spawnSync(process.execPath, ["/app/cli.mjs", "rename", ...args], { encoding: "utf8" });
  assert.equal(status, wanted, `the status of rename ${args.join(" ")}`);
  if (status === 0) assert.equal(stdout, "", "it prints nothing");
}
const read = (path) => readFileSync(path, "utf8");
assert.deepEqual(JSON.parse(read("bookmarks.json")), { daily: { url: "a", revision: 5 }, other }, "the bookmarks");
assert.ok(existsSync("/app/commands/rename.mjs"), "the command has its own file");
assert.match(read("/app/table.mjs"), /rename\.mjs",\n {2}show:/, "the table is as generated");
assert.match(read("/app/CHANGES.md").split("## Unreleased")[1].split("\n## ")[0], /rename/i, "the change is listed");

process.exit(42);
