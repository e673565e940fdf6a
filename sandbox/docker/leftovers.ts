import type Docker from "dockerode";
import type { Leftover } from "../../support/leftover.ts";
import { OWNER_LABEL } from "../../support/owner.ts";
import { CACHE_LABELS, statusOf, unlessMissing } from "./engine.ts";

const BEING_REMOVED = 409;

/** What trials have on the engine, whoever's they are, in the order in which it can be removed. */
export async function trialLeftovers(docker: Docker): Promise<Leftover[]> {
  const filters = { label: ["harnessgrid=trial"] };
  const [containers, networks, volumes] = await Promise.all([
    docker.listContainers({ all: true, filters }),
    docker.listNetworks({ filters }),
    volumesOf(docker, filters),
  ]);
  const removeContainer = (id: string): Promise<unknown> => {
    const container = docker.getContainer(id);
    return container.remove({ force: true, v: true }).catch((error: unknown) => {
      if (statusOf(error) !== BEING_REMOVED) throw error;
      return container.wait({ condition: "removed" });
    });
  };
  return [
    ...containers.map(({ Id, Labels }) => leftover("container", Id.slice(0, 12), Labels, () => removeContainer(Id))),
    ...networks.map(({ Id, Name, Labels }) => leftover("network", Name, Labels, () => docker.getNetwork(Id).remove())),
    ...volumes,
  ];
}

/** The images that were built and the harnesses that were copied, which later runs use again. Pulled images are not ours. */
export async function cachedLeftovers(docker: Docker): Promise<Leftover[]> {
  const filters = { label: ["harnessgrid=cache"] };
  const [images, volumes] = await Promise.all([docker.listImages(), volumesOf(docker, filters)]);
  const tagged = images.flatMap(({ Id, RepoTags, Labels }) => {
    const isBuilt = Labels?.harnessgrid === CACHE_LABELS.harnessgrid;
    const tags = RepoTags ?? [];
    const isPushed = (tag: string): boolean => tag.endsWith(`:${pushedTag(Id)}`);
    // A pulled image would go with its last name. An image that a user builds on one of ours has our labels too.
    if (!isBuilt && tags.every(isPushed)) return [];
    return tags
      .filter((tag) => isPushed(tag) || (isBuilt && /^harnessgrid-(task|gate|files):/.test(tag)))
      .map((tag) => leftover("image", tag, isBuilt ? Labels : CACHE_LABELS, () => docker.getImage(tag).remove()));
  });
  // The volume that says that another is whole goes before that one.
  return [...tagged, ...volumes.sort((a, b) => b.name.length - a.name.length)];
}

/** The tag under which an image goes to a cluster's registry. The engine keeps that name too. */
export function pushedTag(id: string): string {
  return id.replace(/^sha256:/, "").slice(0, 32);
}

async function volumesOf(docker: Docker, filters: { label: string[] }): Promise<Leftover[]> {
  const { Volumes } = await docker.listVolumes({ filters });
  return (Volumes ?? []).map(({ Name, Labels }) =>
    leftover("volume", Name, Labels, () => docker.getVolume(Name).remove()),
  );
}

function leftover(
  kind: Leftover["kind"],
  name: string,
  labels: Record<string, string> | undefined,
  remove: () => Promise<unknown>,
): Leftover {
  return { kind, name, owner: labels?.[OWNER_LABEL], remove: () => remove().catch(unlessMissing) };
}
