import { objection, requireKnownHarnesses } from "../adapters/fit.ts";
import { ADAPTERS } from "../adapters/index.ts";
import { explain } from "../profiles/explain.ts";
import { readBundle, readStack, shippedNames } from "../profiles/layers.ts";
import { switchesOf } from "../profiles/plugin-layers.ts";
import { PLUGINS } from "../profiles/plugins/index.ts";
import { recordOf } from "../profiles/record.ts";
import { print, printJson } from "./print.ts";
import { type TableCell, table } from "./table.ts";

const MAX_VALUE_CHARS = 60;

const WITH_MODEL = ADAPTERS.filter(({ protocols }) => protocols.length > 0);

function printTable(headings: string[], rows: TableCell[][]): void {
  print(`${table(headings, rows)}\n`);
}

export function listProfiles({ json }: { json?: boolean }): void {
  const profiles = shippedNames("profile").map((name) => ({
    name,
    description: readStack(name, ".").layers.at(-1)?.written.description ?? "",
    harnesses: WITH_MODEL.filter((it) => it.profiles.includes(name)).map((it) => it.name),
  }));
  const bundles = shippedNames("bundle").map((name) => {
    const { description = "", plugins } = readBundle(name, ".").written;
    return { name, description, plugins: switchesOf(plugins).map(({ id }) => id) };
  });
  const plugins = Object.entries(PLUGINS).map(([id, { description, config }]) => ({
    id,
    description,
    settings: Object.keys(config.shape),
  }));
  if (json) {
    printJson({ profiles, bundles, plugins });
    return;
  }
  const some = (names: string[]): string => (names.length > 3 ? `${names.length} harnesses` : names.join(", "));
  printTable(
    ["profile", "honoured by", "what it is"],
    profiles.map(({ name, harnesses, description }) => [name, some(harnesses), description]),
  );
  printTable(
    ["bundle", "plugins"],
    bundles.map(({ name, plugins }) => [name, plugins.join(", ")]),
  );
  printTable(
    ["plugin", "what it adds"],
    plugins.map(({ id, description }) => [id, description]),
  );
  print("`profiles show NAME` gives a profile's values.");
}

export function showProfile(spec: string, { json }: { json?: boolean }): void {
  const stack = readStack(spec, ".");
  const { profile, values } = explain(stack);
  requireKnownHarnesses(profile);
  const { name, hash } = recordOf(profile);
  const layers = stack.layers.map(({ label }) => label);
  const harnesses = WITH_MODEL.map((adapter) => ({
    name: adapter.name,
    left_out: objection({ id: adapter.name, adapter }, profile) ?? null,
  }));
  if (json) {
    printJson({ name, hash, layers, values, harnesses });
    return;
  }
  const short = (text: string): string => text.replaceAll(`${process.cwd()}/`, "./");
  print(`${name} (${hash.slice(0, 12)})\n`);
  printTable(
    ["setting", "value", "set by"],
    values.map(({ setting, value, set_by }) => [setting, inBrief(value), short(set_by)]),
  );
  const able = harnesses.filter(({ left_out }) => !left_out).map((it) => it.name);
  print(
    `Honoured by: ${able.join(", ") || "no harness"}.${able.length < harnesses.length ? " --json says why not by the rest." : ""}`,
  );
}

function inBrief(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > MAX_VALUE_CHARS ? `${text.slice(0, MAX_VALUE_CHARS - 1)}…` : text;
}
