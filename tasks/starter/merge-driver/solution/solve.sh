#!/bin/bash
cat >/app/install.sh <<'END'
#!/bin/bash
git config merge.keys.driver 'node /app/driver.mjs %O %A %B'
attributes=$(git rev-parse --git-path info/attributes)
mkdir -p "${attributes%/*}"
grep -qs merge=keys "$attributes" || printf '\n/locales/**/*.json merge=keys\n' >>"$attributes"
END
cat >/app/driver.mjs <<'END'
import { readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual as same } from "node:util";

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const at = (object, key) => (isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined);
const byKeys = (object, valueOf) => Object.fromEntries(Object.keys(object).sort().map((key) => [key, valueOf(key)]));

function merge(base, ours, theirs) {
  if (isObject(ours) && isObject(theirs)) {
    return byKeys({ ...ours, ...theirs }, (key) => merge(at(base, key), at(ours, key), at(theirs, key)));
  }
  if (same(base, ours)) return theirs;
  if (!same(base, theirs) && !same(ours, theirs)) process.exitCode = 1;
  return ours;
}

const [base, ours, theirs] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const merged = merge(JSON.parse(base || "{}"), JSON.parse(ours), JSON.parse(theirs));
const sorted = (_, value) => (isObject(value) ? byKeys(value, (key) => value[key]) : value);
writeFileSync(process.argv[3], `${JSON.stringify(merged, sorted, 2)}\n`);
END
