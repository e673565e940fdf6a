import type { V1ResourceRequirements } from "@kubernetes/client-node";
import { capsOf } from "../caps.ts";
import type { ComposeService } from "../compose/model.ts";
import type { Environment } from "../types.ts";

const UNSTATED_MB = 256;
export const HELPER_RESOURCES = {
  requests: { cpu: "10m", memory: "32Mi", "ephemeral-storage": "16Mi" },
  limits: { cpu: "1", memory: "512Mi", "ephemeral-storage": "8Gi" },
};
/** As much memory as it has on Docker. */
export const GATE_RESOURCES = { ...HELPER_RESOURCES, limits: { ...HELPER_RESOURCES.limits, memory: "1Gi" } };

/**
 * What a task states is both asked for and its limit, so that a busy node does not change a score. The compose file's
 * own value wins. Where nothing is stated, the limit is the cap, and little is asked for.
 */
export function resourcesOf(service: ComposeService, task: Partial<Environment>): V1ResourceRequirements {
  const { limits } = service.deploy?.resources ?? {};
  const caps = capsOf(task);
  const mebibytes = (amount: number): string => `${Math.ceil(amount)}Mi`;
  const cpus = Number(service.cpus ?? limits?.cpus ?? task.cpus);
  const memory = service.mem_limit ?? limits?.memory ?? (task.memoryMb && mebibytes(task.memoryMb));
  const stated = {
    ...(cpus ? { cpu: `${Math.ceil(cpus * 1000)}m` } : {}),
    ...(memory ? { memory: String(memory) } : {}),
    ...(task.gpus && { "nvidia.com/gpu": String(task.gpus.count) }),
  };
  const storage = task.storageMb ?? Math.min(caps.diskMb, UNSTATED_MB);
  const little = { cpu: "100m", memory: mebibytes(Math.min(caps.memoryMb, UNSTATED_MB)) };
  return {
    requests: { ...little, "ephemeral-storage": mebibytes(storage), ...stated },
    limits: { memory: mebibytes(caps.memoryMb), "ephemeral-storage": mebibytes(caps.diskMb), ...stated },
  };
}
