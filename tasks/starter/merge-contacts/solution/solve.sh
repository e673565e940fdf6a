#!/bin/bash
cat >/app/merge.mjs <<'END'
import { readFileSync } from "node:fs";

const text = new TextDecoder().decode(readFileSync(process.argv[2]));
const table = [[]];
for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r?\n|$)/g)) {
  table.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim());
  if (end !== ",") table.push([]);
}
const [header, ...records] = table.filter((fields) => fields.length > 1);
const rows = records.map((fields) => Object.fromEntries(header.map((name, at) => [name, fields[at]])));

function rootOf(row) {
  while (row.parent !== row) row = row.parent = row.parent.parent;
  return row;
}
const owners = new Map();
for (const row of rows.sort((a, b) => a.id - b.id)) {
  row.parent = row;
  row.email = row.email.toLowerCase().replace(/\+[^@]*@/, "@").replace(/^(info|office)@.*/, "");
  const digits = row.phone.replace("(0)", "").replace(/[^\d+]/g, "").replace(/(?!^)\+/g, "");
  row.phone = /^\+\d{8,}$/.exec(digits.replace(/^00/, "+").replace(/^0/, "+44"))?.[0];
  for (const key of [row.email, row.phone].filter(Boolean)) {
    if (owners.has(key)) rootOf(row).parent = rootOf(owners.get(key));
    else owners.set(key, row);
  }
}

const groups = new Map(rows.map((row) => [rootOf(row), []]));
for (const row of rows) groups.get(rootOf(row)).push(row);
const distinct = (group, key) => [...new Set(group.map((row) => row[key]).filter(Boolean))].sort();
const people = [...groups.values()].map((group) => ({
  ids: group.map(({ id }) => Number(id)),
  name: group.filter(({ name }) => name).sort((a, b) => Date.parse(b.updated) - Date.parse(a.updated))[0]?.name ?? null,
  emails: distinct(group, "email"),
  phones: distinct(group, "phone"),
}));
console.log(JSON.stringify(people));
END
