// What a compose file may say on Docker and a pod cannot honour.
import { faultsOf } from "../compose/check.ts";
import { type ComposeService, gpuRequestsOf, type Project } from "../compose/model.ts";
import type { Environment } from "../types.ts";
import type { PodNetwork } from "./network.ts";

/** Those that a pod honours, and those that mean nothing to a trial. */
const SERVICE_KEYS = `
  attach build cap_add command configs container_name cpus depends_on deploy entrypoint env_file environment expose
  extra_hosts healthcheck hostname image init label_file labels links logging mem_limit mem_reservation networks
  platform ports profiles pull_policy restart secrets shm_size stdin_open stop_grace_period stop_signal tmpfs tty user
  volumes working_dir`.split(/\s+/);

/** Each with its place in the file. */
export function unmappable(project: Project, environment: Environment, network: PodNetwork): string[] {
  // A node is not the user's own machine, so nothing of it is granted.
  const faults = faultsOf(project, { ...environment, grants: undefined }).map((it) =>
    it.replace(/ needs "allow.*/, ""),
  );
  const services = Object.entries(project.services);
  for (const [name, service] of services) {
    const keys = Object.keys(service).filter((key) => !SERVICE_KEYS.includes(key) && !key.startsWith("x-"));
    if ((service.deploy?.replicas ?? 1) !== 1) keys.push("deploy.replicas");
    if (service.deploy && "restart_policy" in service.deploy) keys.push("deploy.restart_policy");
    if (!service.gpus && gpuRequestsOf(service).length > 0) keys.push("deploy.resources.reservations.devices");
    if (service.volumes?.some(({ volume }) => volume && "subpath" in volume)) keys.push("volumes.subpath");
    if (service.extra_hosts?.some((entry) => entry.endsWith("host-gateway"))) keys.push("extra_hosts host-gateway");
    if (network === "fenced" && service.cap_add?.some((it) => /NET_RAW/i.test(it))) keys.push("cap_add NET_RAW");
    faults.push(...keys.map((key) => `services.${name}.${key}`));
  }
  for (const [name, { internal }] of Object.entries(project.networks ?? {})) {
    if (internal) faults.push(`networks.${name}.internal`);
  }

  // A pod has one network and one set of ports.
  for (const [index, [name, service]] of services.entries()) {
    for (const [otherName, other] of services.slice(0, index)) {
      const networks = [service, other].map((it) => Object.keys(it.networks ?? {}));
      if (networks.every((list) => list.length > 0) && !networks[0]?.some((it) => networks[1]?.includes(it))) {
        faults.push(`networks that keep ${otherName} and ${name} apart`);
      }
      const port = portsOf(service).find((it) => portsOf(other).includes(it));
      if (port) faults.push(`port ${port} on both ${otherName} and ${name}`);
    }
  }
  return [...new Set(faults)];
}

function portsOf({ ports = [], expose = [] }: ComposeService): string[] {
  const published = (ports as { target: number; protocol?: string }[]).map((it) => `${it.target}/${it.protocol}`);
  return [...published, ...(expose as string[])].map((port) => String(port).replace(/\/(tcp|undefined)$/, ""));
}
