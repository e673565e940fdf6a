// A compose file as `docker-compose config` prints it: merged, filled in, and in the long syntax throughout.
import { posix } from "node:path";
import { realPathIn } from "../context.ts";
import type { ContextEntry } from "../types.ts";

/** Stand-ins for the host folders that Harbor names to a compose file. Nothing on any host is meant. */
export const TASK_DIR = "/harnessgrid-task";
export const CONTEXT_DIR = `${TASK_DIR}/environment`;
export const LOGS_DIR = "/harnessgrid-logs";

export const DEFAULT_NETWORK = "default";

export interface Project {
  services: Record<string, ComposeService>;
  networks?: Record<string, ComposeNetwork>;
  volumes?: Record<string, ComposeVolume>;
  secrets?: Record<string, ComposeFile>;
  configs?: Record<string, ComposeFile>;
  /** The sidecars that name `networks` themselves, which is how a task asks to have them outside its network policy. */
  exempt?: string[];
}

/** The keys that are read here. `check.ts` lists those that are passed on as they are. */
export interface ComposeService {
  [key: string]: unknown;
  image?: string;
  build?: ComposeBuild;
  platform?: string;
  command?: string[] | null;
  entrypoint?: string[] | null;
  environment?: Record<string, string | null>;
  user?: string;
  working_dir?: string;
  hostname?: string;
  container_name?: string;
  extra_hosts?: string[];
  links?: string[];
  network_mode?: string;
  networks?: Record<string, { aliases?: string[] } | null>;
  volumes?: ComposeMount[];
  volumes_from?: string[];
  secrets?: FileUse[];
  configs?: FileUse[];
  cap_add?: string[];
  security_opt?: string[];
  gpus?: GpuRequest[];
  scale?: number;
  deploy?: {
    replicas?: number;
    resources?: {
      limits?: { cpus?: number | string; memory?: string; pids?: number };
      reservations?: { memory?: string; devices?: GpuRequest[] };
    };
  };
}

export interface ComposeBuild {
  context: string;
  dockerfile?: string;
  dockerfile_inline?: string;
  args?: Record<string, string | null>;
  target?: string;
  network?: string;
}

export interface ComposeMount {
  type: string;
  source?: string;
  target: string;
  read_only?: boolean;
  volume?: { nocopy?: boolean };
}

export interface ComposeNetwork {
  driver?: string;
  internal?: boolean;
  ipam?: object;
}

export interface ComposeVolume {
  name: string;
  external?: boolean;
  driver?: string;
  driver_opts?: Record<string, string>;
}

export interface ComposeFile {
  file?: string;
  content?: string;
  environment?: string;
}

export interface FileUse {
  source: string;
  target?: string;
  mode?: number | string;
}

export interface GpuRequest {
  count?: number;
  device_ids?: string[];
}

/** The part of a path below a folder, or undefined if it is elsewhere. */
export function below(folder: string, path: string): string | undefined {
  const relative = posix.relative(folder, path);
  return posix.isAbsolute(path) && relative.split("/")[0] !== ".." ? relative : undefined;
}

/** Where in the context a path of the model lies, or undefined if it is elsewhere. Throws if a link leads out. */
export function placeIn(context: ContextEntry[], path: string): string | undefined {
  const relative = below(CONTEXT_DIR, path);
  return relative === undefined ? undefined : realPathIn(context, relative);
}

/** The service in whose network namespace this one lives. Compose refuses a circle of those. */
export function ownerOf(project: Project, name: string): string {
  const [, other] = /^service:(.*)/.exec(project.services[name]?.network_mode ?? "") ?? [];
  return other ? ownerOf(project, other) : name;
}

export function gpuRequestsOf({ gpus = [], deploy }: ComposeService): GpuRequest[] {
  return [...gpus, ...(deploy?.resources?.reservations?.devices ?? [])];
}
