#!/bin/bash
cat >/app/visits.mjs <<'END'
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const LINE = /^(\S+) (\S+) \[(\d\d)\/(\w{3})\/(\d{4}):(\d\d:\d\d:\d\d [+-]\d{4})\] "GET (\S+)" (?:2\d\d|304)$/;
const views = new Map();
for (const name of readdirSync(process.argv[2]).filter((name) => /^access\.log(\.\d+(\.gz)?)?$/.test(name))) {
  const bytes = readFileSync(`${process.argv[2]}/${name}`);
  for (const line of String(name.endsWith(".gz") ? gunzipSync(bytes) : bytes).split("\n")) {
    const [, id, user, day, month, year, time, target] = LINE.exec(line) ?? [];
    const path = target?.split("?")[0];
    if (!id || user === "-" || /\.(css|js|png)$/.test(path)) continue;
    views.set(id, { user, path, at: Date.parse(`${day} ${month} ${year} ${time}`) / 1000 });
  }
}

const [visits, latest] = [[], new Map()];
for (const view of [...views.values()].sort((a, b) => a.at - b.at || (a.user < b.user ? -1 : 1))) {
  const visit = latest.get(view.user);
  if (visit && view.at - visit.at(-1).at <= 1800) visit.push(view);
  else visits.push(latest.set(view.user, [view]).get(view.user));
}
for (const visit of visits) {
  const [{ user, at }] = visit;
  const start = new Date(at * 1000).toISOString().replace(".000", "");
  console.log(`${user} ${start} ${visit.at(-1).at - at} ${visit.length} ${new Set(visit.map(({ path }) => path)).size}`);
}
END
