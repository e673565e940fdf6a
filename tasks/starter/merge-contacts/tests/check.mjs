import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

const then = "2026-01-01T00:00:00Z";
const rows = [
  "\ufeffphone,note,id,updated,email,name",
  '+44 (0)20 7946 0001,"a, b\n7,c",10,2026-03-01T23:30:00-02:00,,"Ada ""Al"", Byrne"',
  ",,9,2026-03-02T01:00:00Z, ADA+x+y@Example.com ,Ada B",
  `,,2,${then},Info+a@example.com,`,
  `0123,,3,${then},info@example.com,Cy`,
  `0123,,4,${then},information@example.com,Di`,
  "020-7946-0001,,100,2026-04-01T00:00:00Z,ada@example.com, ",
  `001 202 555 0100,,21,${then},e2@example.com,Later id`,
  "(+1) 202 555 0100,,20,2026-01-01T01:00:00+01:00,e1@example.com,Émile",
  `12025550100,,22,${then},office@example.org,Fay`,
];
// A chain in which each row meets only its neighbours.
const chain = Array.from({ length: 15000 }, (_, n) => 1000 + n);
for (const id of chain) rows.push(`+4900000${(id + 1) >> 1},,${id},${then},c${id >> 1}@example.com,Chain`);
writeFileSync("/tmp/check.csv", `${rows.join("\r\n")}\r\n`);

const options = { encoding: "utf8", maxBuffer: 2 ** 26, timeout: 10000 };
const people = JSON.parse(execFileSync(process.execPath, ["/app/merge.mjs", "/tmp/check.csv"], options));
const person = (ids, name, emails = [], phones = []) => ({ ids, name, emails, phones });
const wanted = [
  person([2], null),
  person([3], "Cy"),
  person([4], "Di", ["information@example.com"]),
  person([9, 10, 100], 'Ada "Al", Byrne', ["ada@example.com"], ["+442079460001"]),
  person([20, 21], "Émile", ["e1@example.com", "e2@example.com"], ["+12025550100"]),
  person([22], "Fay"),
];
for (const [at, one] of wanted.entries()) assert.deepEqual(people[at], one, `got ${JSON.stringify(people[at])}`);
assert.ok(people.length === 7 && String(people[6].ids) === String(chain), "the long chain is one person");

process.exit(42);
