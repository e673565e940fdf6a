import { finished } from "node:stream/promises";
import type Docker from "dockerode";

/** The least that a trial can ask of an engine: create, start, one command, and removal by force. */
export async function bareTrial(docker: Docker, Image: string, NetworkMode = "default"): Promise<void> {
  const container = await docker.createContainer({ Image, Cmd: ["sleep", "60"], HostConfig: { NetworkMode } });
  await container.start();
  const exec = await container.exec({ Cmd: ["true"], AttachStdout: true });
  await finished((await exec.start({})).resume());
  await container.remove({ force: true });
}
