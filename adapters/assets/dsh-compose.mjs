// Run in the sandbox: composes dsh's host and preset from its package and the profile's plugins and patches, then starts it.
// dsh's own --patch cannot reach the rows of a preset, and passes over an id that it does not know.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;
const plan = JSON.parse(readFileSync(join(here, "plan.json"), "utf8"));
const { vendor, preset, hosts, servers, edits, patches, driver } = plan;
const { composeEntries, loadOverlayPatches } = await import(join(vendor, "dsh-app-boot/lib/index.js"));
const read = (...path) => loadOverlayPatches("dsh", join(...path));

const presets = join(vendor, "dsh/config/agent-presets");
const shipped = (name) =>
  name === "host" ? composeEntries([baseForPresets(), hosts.full]) : read(presets, name, "agent.cordis.yml");

const trees = { host: [...(hosts.minimal ? composeEntries([hosts.minimal]) : shipped("host")), ...servers] };
if (edits.length + patches.length > 0) {
  trees.preset = shipped(preset);
  edits.forEach(applyEdit);
  for (const { name, changes } of patches) for (const change of changes) applyChange(change, name);
  driver.config.preset = `${preset}-patched`;
  const copy = join(process.env.DSH_HOME, ".agent-presets", driver.config.preset);
  cpSync(join(presets, preset), copy, { recursive: true });
  symlinkSync(join(here, "plugins"), join(copy, "plugins"));
  writeFileSync(join(copy, "agent.cordis.yml"), JSON.stringify(trees.preset));
}
writeFileSync(join(here, "cordis.patch.yml"), JSON.stringify([{ insert: [...trees.host, driver] }]));
await import(join(vendor, "dsh/lib/bin.js"));

/** The base bundle, less the rows that the vendor's web app turns off because each preset brings its own. */
function baseForPresets() {
  const turnedOff = read(vendor, "dsh-web-app/cordis.patch.yml").filter(({ disabled }) => disabled === true);
  return [...read(vendor, "dsh-base/cordis.patch.yml"), ...turnedOff];
}

function isGroup({ group, config }) {
  return group && Array.isArray(config);
}

function allRows(rows) {
  return rows.flatMap((row) => [row, ...(isGroup(row) ? allRows(row.config) : [])]);
}

function idsOf(rows) {
  return allRows(rows).flatMap(({ id }) => id ?? []);
}

function without(rows, id) {
  return rows
    .filter((row) => row.id !== id)
    .map((row) => (isGroup(row) ? { ...row, config: without(row.config, id) } : row));
}

function stop(reason) {
  process.stderr.write(`${reason}\n`);
  process.exit(1);
}

/** The preset's row of an id hides the host's, which is then turned off. */
function applyEdit({ drop, take, from, set, config }) {
  const find = (rows, id) =>
    allRows(rows).find((row) => row.id === id) ??
    stop(`This version of dsh has no row "${id}" for the profile's plugins.`);
  if (set) {
    const row = find([...trees.preset, ...trees.host], set);
    row.config = { ...row.config, ...config };
  } else if (take) {
    const tree = trees[from === "host" ? "host" : "preset"];
    if (!idsOf(tree).includes(take)) tree.push(find(shipped(from), take));
  } else {
    find([...trees.preset, ...trees.host], drop);
    for (const where of ["preset", "host"]) trees[where] = without(trees[where], drop);
  }
}

function applyChange(change, file) {
  const refuse = (reason) => stop(`${file}: ${reason}`);
  const where = change.id ? ["preset", "host"].find((it) => idsOf(trees[it]).includes(change.id)) : "host";
  if (!where) {
    const words = change.id.split("-");
    const shared = (id) => words.filter((word) => id.includes(word)).length;
    const ids = [...new Set(idsOf([...trees.preset, ...trees.host]))];
    const nearest = ids.toSorted((a, b) => shared(b) - shared(a)).slice(0, 5);
    refuse(`the preset "${preset}" has no row "${change.id}". Its ids include ${nearest.join(", ")}.`);
  }
  trees[where] = composeEntries([[{ insert: trees[where] }, change]], refuse);
}
