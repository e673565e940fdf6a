import { MAIN } from "../sandbox/types.ts";
import type { Build, Source } from "./environment.ts";
import type { Step } from "./types.ts";
import { separateSettings } from "./verifier.ts";

/** What would change a result and no sandbox honours, as phrases for the plan's refusal. */
export function unsupportedIn({ folder, config }: Source, build: Build, steps: Step[]): string[] {
  const verifiers = (config.steps.length > 0 ? config.steps : [undefined]).map((it) => separateSettings(config, it));
  const machines = [config.environment, ...verifiers];
  const collected = steps.flatMap(({ verifier }) => [...verifier.collect, ...verifier.artifacts]);
  const sidecar = collected.find(({ service }) => service !== MAIN)?.service;
  const [first] = config.steps;
  const needs: Record<string, unknown> = {
    "a TPU": machines.some((it) => it?.tpu),
    Windows: machines.some((it) => it?.os === "windows"),
    // Harbor's tasks for hosted desktops look like this.
    "an environment with no Dockerfile and no docker_image": !(build.image || build.hasDockerfile || build.composeFile),
    [`the service "${sidecar}" with no compose file`]: sidecar && !build.composeFile,
    "a trajectory.json to start from": folder.find(`${first ? `steps/${first.name}/` : ""}trajectory.json`),
  };
  return [
    ...Object.keys(needs).filter((phrase) => needs[phrase]),
    ...[...folder.strayLinks].map((path) => `a link out of its folder (${path})`),
  ];
}
