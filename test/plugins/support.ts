import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect } from "vitest";
import { stringify } from "yaml";
import { nodeRuntime } from "../../adapters/install/node.ts";
import { partsOf, textOf } from "../../gateway/protocols/parts.ts";
import { pathsUnder, storedText } from "../support/cli.ts";
import { project, scriptedModel, task } from "../support/grids.ts";
import { available } from "../support/needs.ts";
import { SANDBOXES } from "../support/sandboxes.ts";

export const hasNode = available("Node in the harness cache", existsSync(nodeRuntime({ arch: process.arch }).dir));

/** Docker where there is an engine, since its image has nothing but bash. */
export const SANDBOX = SANDBOXES.at(-1);

export const call = (name, input = {}) => ({ toolCalls: [{ name, arguments: input }] });

export const opening = ({ messages }) => textOf(messages[0].parts);

export function resultsIn({ messages }) {
  const parts = messages.flatMap((message) => message.parts);
  return partsOf(parts, "tool-result").map(({ content }) => textOf(content));
}

export const jsonLines = (text) => text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));

export const matching = (expected) => (expected instanceof RegExp ? expect.stringMatching(expected) : expected);

/** `mcp-server.mjs` as one file, which needs nothing but Node. */
export function mcpServerSource() {
  const options = { bundle: true, minify: true, platform: "node", format: "cjs", write: false };
  return buildSync({ entryPoints: [join(import.meta.dirname, "mcp-server.mjs")], ...options }).outputFiles[0].text;
}

/** A project whose one profile is `profile`. */
export function withProfile(profile, grid, files = {}) {
  const settings = { profiles: ["./own.yaml"], retries: 0, ...grid };
  return project(settings, { ...task("one"), "own.yaml": stringify(profile), ...files });
}

/** Runs one trial through the CLI. */
export async function runProfile(profile, script, { files = {}, sandbox = "local", protocol = "openai-chat" } = {}) {
  const model = await scriptedModel(script, { protocol });
  const grid = withProfile(profile, { sandbox, models: [model.spec] }, files);
  const { exitCode, stderr } = await grid.run();
  expect([0, 3], stderr).toContain(exitCode);
  const [trial] = await grid.sql("from trials");
  const kept = (name) => storedText(pathsUnder(grid.runDir).find((it) => it.endsWith(`/${name}`)));
  const logged = (event) => jsonLines(kept("agent.log")).filter((entry) => entry.event === event);
  const { requests } = model;
  const asked = requests.map(({ conversation }) => conversation);
  return { grid, trial, requests, asked, results: asked.length > 0 ? resultsIn(asked.at(-1)) : [], kept, logged };
}

/** Each Chat Completions request is the one before it, with messages added at the end. */
export function expectEachExtendsTheLast(requests) {
  expect(requests.length).toBeGreaterThan(1);
  const bodies = requests.map(({ body }) => body);
  for (const [index, { messages, ...rest }] of bodies.slice(1).entries()) {
    const { messages: earlier, ...restEarlier } = bodies[index];
    expect(JSON.stringify([rest, messages.slice(0, earlier.length)])).toBe(JSON.stringify([restEarlier, earlier]));
    expect(messages.length).toBeGreaterThan(earlier.length);
  }
}
