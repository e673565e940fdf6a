import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const broken = '{"a": 2,';
// The ancestor, ours, theirs, the result, and whether it is unmerged.
const files = {
  "locales/clean.json": [
    { z: 1, gone: 1, menu: { a: 1 }, list: [{ a: 1, b: 2 }] },
    { z: null, gone: 1, menu: { c: 3, a: 1 }, list: [{ b: 2, a: 1 }], both: [1] },
    { z: 1, menu: { a: 2 }, list: [], both: [1], constructor: { y: 1, x: 1 } },
    { both: [1], constructor: { x: 1, y: 1 }, list: [], menu: { a: 2, c: 3 }, z: null },
  ],
  "locales/de/added twice.json": [undefined, { m: { b: 1 } }, { m: { a: 1 } }, { m: { a: 1, b: 1 } }],
  "locales/conflict.json": [
    { a: { x: 1 }, l: [1] },
    { l: [2] },
    { a: { x: 2 }, l: [1, 3], n: 1 },
    { l: [2], n: 1 },
    true,
  ],
  "locales/broken.json": [{ a: 1 }, broken, { a: 3 }, broken, true],
};

process.env.HOME = mkdtempSync("/tmp/home-");
process.chdir(mkdtempSync("/tmp/repo-"));
const sh = (command) => execSync(command, { encoding: "utf8" });
const textOf = (value, indent) => (value === broken ? value : `${JSON.stringify(value, null, indent)}\n`);
function commit(side, next) {
  for (const [path, versions] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    if (versions[side]) writeFileSync(path, textOf(versions[side]));
  }
  sh(`git add -A && git commit -qm ${side} && ${next}`);
}
sh("git init -q -b main && git config user.name Check && git config user.email check@example.com");
sh("mkdir -p .git/info && printf '*.bin -diff' >.git/info/attributes");
commit(0, "git switch -qc theirs");
commit(2, "git switch -q main");
commit(1, "bash /app/install.sh && bash /app/install.sh");

assert.equal(sh("git status --porcelain --ignored"), "", "the work tree is unchanged");
assert.equal(sh("git check-attr diff a.bin"), "a.bin: diff: unset\n", "other attributes stay");
assert.match(
  sh("git check-attr merge a.json src/locales/a.json locales/a.txt"),
  /^(.*unspecified\n){3}$/,
  "other files",
);
const unmerged = sh("git merge theirs >/dev/null 2>&1; git diff --name-only --diff-filter=U");
for (const [path, [, , , wanted, conflict = false]] of Object.entries(files)) {
  assert.equal(readFileSync(path, "utf8"), textOf(wanted, 2), `the text of ${path}`);
  assert.equal(unmerged.includes(path), conflict, `whether ${path} is unmerged`);
}

process.exit(42);
