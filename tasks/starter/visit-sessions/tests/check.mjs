import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const dir = mkdtempSync("/tmp/logs-");
const repeated = 'q2 ana [01/Jan/2026:05:40:00 +0530] "GET /a?file=x.js" 304';
writeFileSync(
  `${dir}/access.log`,
  `q3 ana [31/Dec/2025:21:10:00 -0330] "GET /b.json" 206
${repeated}
q4 ana [01/Jan/2026:00:50:00 +0000] "GET /app.js?v=2" 200
q5 ana [01/Jan/2026:00:51:00 +0000] "GET /gone" 404
q6 ana [01/Jan/2026:00:52:00 +0000] "POST /a" 200
q7 ana [01/Jan/2026:00:53:00 +0000] "GET /a" 2001
q8 ana [01/Jan/2026:01:10:01 +0000] "GET /a" 200
q9 - [01/Jan/2026:01:10:01 +0000] "GET /a" 200
qa ana [01/Jan/2026:01:11:00 +0000] "GET /a" 20`,
);
writeFileSync(`${dir}/access.log.12.gz`, gzipSync(`q1 ana [31/Dec/2025:23:50:00 +0000] "GET /a" 200\n${repeated}`));
const twice = ["qb", "qc"].map((id) => `${id} Zoe [01/Jan/2026:02:10:01 +0100] "GET /" 200\n`);
writeFileSync(`${dir}/access.log.1`, `${twice.join("")}qd constructor [02/Feb/2026:00:00:00 +0000] "GET /" 200\n`);
writeFileSync(`${dir}/access.log.1.bak`, 'qe bo [01/Jan/2026:00:00:00 +0000] "GET /" 200\n');

const printed = execFileSync(process.execPath, ["/app/visits.mjs", dir], { encoding: "utf8" });
const wanted = `ana 2025-12-31T23:50:00Z 3000 3 2
Zoe 2026-01-01T01:10:01Z 0 2 1
ana 2026-01-01T01:10:01Z 0 1 1
constructor 2026-02-02T00:00:00Z 0 1 1`;
assert.equal(printed.trimEnd(), wanted, `printed:\n${printed}`);

process.exit(42);
