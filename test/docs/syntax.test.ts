import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { definitionSchema } from "../../adapters/own/definition.ts";
import { readClaim } from "../../analysis/reproduce/claim.ts";
import { tariffSchema } from "../../billing/tariff-schema.ts";
import { COMMANDS } from "../../cli/commands/index.ts";
import { profileSchema } from "../../profiles/schema.ts";
import { gridSchema } from "../../runner/grid.ts";
import { checked } from "../../support/schema.ts";
import { scratch } from "../support/cli.ts";
import { argumentsOf, blocksOf, commandsIn, isOurs, PAGES, proseOf } from "./manual.ts";

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];

/** The real command line, whose commands do nothing. */
function idleProgram() {
  const program = new Command("harnessgrid").exitOverride().configureOutput({ writeErr() {}, writeOut() {} });
  program.option("--env-file <file>");
  for (const register of COMMANDS) register(program);
  for (const command of withDescendants(program)) if (command.commands.length === 0) command.action(() => {});
  return program;
}

function faultsOf(items, check) {
  expect(items.length).toBeGreaterThan(0);
  return items.flatMap(([place, item]) => {
    try {
      check(item);
      return [];
    } catch (error) {
      return [`${place}: ${item}: ${error.message}`];
    }
  });
}

const parses = (command) => idleProgram().parse(argumentsOf(command), { from: "user" });

test("every command in the manual's code blocks parses", () => {
  const commands = PAGES.flatMap((page) =>
    blocksOf(page)
      .flatMap(commandsIn)
      .filter(isOurs)
      .map((it) => [page, it]),
  );
  expect(faultsOf(commands, parses)).toEqual([]);
});

test("every command in its sentences and tables parses, but for what it leaves out", () => {
  const commands = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/`(harnessgrid [^`]+)`/g)].map(([, it]) => [page, it]),
  );
  expect(
    faultsOf(commands, parses).filter((it) => !/missing required|required option|'[A-Z]+' is invalid/.test(it)),
  ).toEqual([]);
});

test("every example in a --help parses", () => {
  const commands = withDescendants(idleProgram()).flatMap((command) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const lines = commandsIn({ language: "sh", text: help.split(/^Examples?:/m)[1] ?? "" });
    return lines.filter(isOurs).map((it) => [command.name(), it.replace(/ [<>|&].*/, "")]);
  });
  expect(faultsOf(commands, parses)).toEqual([]);
});

/** An example may show a part of a file, so it is known by its keys, and given those that it must have. */
function checkYaml(text) {
  const value = parse(text);
  const has = (...keys) => keys.some((key) => key in value);
  const against = (schema, required = {}) => checked(schema, { ...required, ...value }, () => "");
  // Compose's and dsh's own formats.
  if (Array.isArray(value) || has("services")) return;
  if (has("score")) readClaim(join(scratch({ "claim.yaml": text }), "claim.yaml"));
  else if (has("periods")) against(tariffSchema);
  else if (has("command", "acp")) against(definitionSchema);
  else if (has("extends", "plugins", "mcp_servers") || value.harnesses?.constructor === Object) against(profileSchema);
  else against(gridSchema, { tasks: "starter" });
}

test("every YAML example fits its schema", () => {
  const inPages = PAGES.flatMap((page) =>
    blocksOf(page).flatMap(({ language, text }) => (language === "yaml" ? [[page, text]] : [])),
  );
  const files = ["grid.yaml", "harnesses/tiny.yaml", "harnesses/gemini-acp.yaml"].map((it) => join("examples", it));
  expect(faultsOf([...inPages, ...files.map((it) => [it, readFileSync(it, "utf8")])], checkYaml)).toEqual([]);
});
