import { createHash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { composeProgram } from "../../sandbox/compose/program.ts";
import { openSandboxProvider } from "../../sandbox/index.ts";
import { contextOf } from "../../tasks/files.ts";
import { listTree } from "../../tasks/tree.ts";
import { scratch } from "../support/cli.ts";
import { available } from "../support/needs.ts";
import { BASE_IMAGE, hasDocker } from "../support/sandboxes.ts";

export const COMPOSE = "docker-compose.yaml";
export const hasCompose = hasDocker && available("Docker Compose", await composeProgram().catch(() => false));

/** An environment whose Dockerfile is `FROM base` and then `dockerfile`. */
export function environmentOf({ base = BASE_IMAGE, dockerfile = "", files = {}, links = {}, ...settings } = {}) {
  const context = { Dockerfile: `FROM ${base}\n${dockerfile}\n`, ...files };
  const dir = scratch(Object.fromEntries(Object.entries(context).filter(([path]) => !(path in links))));
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(dir, path));
  return {
    context: contextOf(listTree(dir)),
    contextHash: createHash("sha256")
      .update(JSON.stringify([context, links]))
      .digest("hex"),
    hasDockerfile: true,
    composeFile: COMPOSE in files ? COMPOSE : undefined,
    env: {},
    network: "no-network",
    buildTimeoutMs: 180_000,
    users: [],
    ...settings,
  };
}

/** What the plan would say of each environment. */
export async function refusalsOf(name, environments) {
  const provider = await openSandboxProvider([name], []);
  await provider.survey?.(environments);
  return environments.map((environment) => provider.refusal(environment));
}

/** A sandbox that is closed when the test ends. */
export async function start(name, environment, mounts = [], onFinished = onTestFinished) {
  const provider = await openSandboxProvider([name], []);
  await provider.survey?.([environment]);
  expect(provider.refusal(environment)).toBeUndefined();
  await provider.prepare(environment, new AbortController().signal);
  const sandbox = await provider.start(environment, mounts);
  onFinished(() => sandbox.close());
  return sandbox;
}

export async function text(sandbox, command, options = {}) {
  return (await sandbox.exec(command, options)).output.toString();
}
