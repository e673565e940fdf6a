import { posix } from "node:path";
import type { Project } from "../compose/model.ts";
import { hostNames } from "../docker/trial-file.ts";
import { quote } from "../quote.ts";
import { keeperOf } from "./container.ts";
import { copySteps } from "./harness-files.ts";
import { LOOPBACK } from "./network.ts";
import type { Pod } from "./pod.ts";
import type { Member } from "./services.ts";
import { type Blueprint, SHOWN } from "./spec.ts";
import { keeperPath } from "./volumes.ts";

/** All that must be so before any of the task's own programs runs. */
export async function furnish(
  pod: Pod,
  { settings, keeper, compose }: Blueprint,
  members: Map<string, Member>,
  confinement: string,
): Promise<void> {
  const steps = [
    `root=${SHOWN}`,
    confinement,
    ...(settings.node_cache ? [] : copySteps(keeper)),
    ...(compose ? [`printf '%s\\n' ${quote(...hostLines(compose.project))} >>/etc/hosts`] : []),
  ];
  const container = keeperOf(pod);
  await container.must("set the pod up", steps.join("\n"));
  if (!compose) return;
  const { folders, files } = compose.storage;
  await container.upload(
    [...folders].flatMap(([name, entries]) =>
      entries.map((it) => ({ ...it, path: posix.join(keeperPath(name), it.path) })),
    ),
  );
  await Promise.all([...members].map(([name, member]) => member.container.upload(files.get(name) ?? [])));
}

/** The pod's containers share one hosts file. Its own `hostAliases` would refuse a name such as `my_db`. */
function hostLines(project: Project): string[] {
  const extra = Object.values(project.services).flatMap(({ extra_hosts = [] }) => extra_hosts);
  return [
    ...hostNames(project).map((name) => `${LOOPBACK} ${name}`),
    ...extra.map((entry) => entry.replace(/^([^=:]*)[=:]\[?(.*?)\]?$/, "$2 $1")),
  ];
}
