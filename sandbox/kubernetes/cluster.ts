// The API server, through the official client.
import type * as Client from "@kubernetes/client-node";
import { InputError, messageOf } from "../../support/errors.ts";
import { readSettings, type Settings } from "./settings.ts";

const REQUEST_TIMEOUT_MS = 30_000;
/** What the client makes up when it finds no kubeconfig. */
const PLACEHOLDER_CONTEXT = "loaded-context";
/** As in examples/kubernetes/rbac.yaml. */
const RIGHTS: [Client.V1ResourceAttributes, string[]][] = [
  [{ resource: "pods" }, ["create", "get", "delete"]],
  [{ resource: "pods", subresource: "exec" }, ["create", "get"]],
  [{ resource: "jobs", group: "batch" }, ["create", "list", "patch", "delete"]],
];

export interface Cluster {
  settings: Settings;
  server: string;
  namespace: string;
  /** The API server's own, as in `v1.34.3` and `amd64`. */
  version: string;
  arch: string;
  core: Client.CoreV1Api;
  batch: Client.BatchV1Api;
  exec: Client.Exec;
}

/** An `InputError` says what keeps the cluster from being used, and what to change. */
export async function openCluster(): Promise<Cluster> {
  const settings = readSettings();
  const client = await import("@kubernetes/client-node").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new InputError(
      "The kubernetes sandbox needs its client. Install @kubernetes/client-node@1 with npm, where harnessgrid is installed.",
    );
  });
  const config = loadConfig(new client.KubeConfig(), settings);
  const server = config.getCurrentCluster()?.server ?? "";
  const namespace = settings.namespace ?? config.getContextObject(config.getCurrentContext())?.namespace ?? "default";
  const configuration = client.createConfiguration({
    baseServer: new client.ServerConfiguration(server, {}),
    authMethods: { default: config },
    promiseMiddleware: [
      {
        async pre(request) {
          request.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
          return request;
        },
        post: async (response) => response,
      },
    ],
  });

  const [{ gitVersion, platform }, missing] = await Promise.all([
    new client.VersionApi(configuration).getCode(),
    missingRights(new client.AuthorizationV1Api(configuration), namespace),
  ]).catch((error: unknown) => {
    const advice = statusOf(error) === 401 ? "Log in to it again" : `Check the kubeconfig and its context`;
    throw new InputError(`Cannot use the Kubernetes cluster at ${server} (${complaintOf(error)}). ${advice}.`);
  });
  if (missing.length > 0) {
    throw new InputError(
      `In the namespace "${namespace}" of ${server} you may not ${missing.join(", ")}. Set "namespace" in ${settings.file}, or grant the role in examples/kubernetes/rbac.yaml.`,
    );
  }
  return {
    ...{ settings, server, namespace, version: gitVersion, arch: platform.replace(/.*\//, "") },
    core: new client.CoreV1Api(configuration),
    batch: new client.BatchV1Api(configuration),
    exec: new client.Exec(config),
  };
}

function loadConfig(config: Client.KubeConfig, { kubeconfig, context, file }: Settings): Client.KubeConfig {
  try {
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault(undefined, true);
  } catch (error) {
    // The further lines of a syntax error quote the file, with its tokens.
    throw new InputError(`Cannot read ${kubeconfig ?? "the kubeconfig"}: ${messageOf(error).split("\n")[0]}`);
  }
  if (config.getCurrentContext() === PLACEHOLDER_CONTEXT) {
    throw new InputError(`There is no kubeconfig. Set KUBECONFIG, or "kubeconfig" in ${file}.`);
  }
  if (context) config.setCurrentContext(context);
  if (config.getCurrentCluster()) return config;
  const known = config.getContexts().map(({ name }) => name);
  throw new InputError(
    `The kubeconfig has no cluster for the context "${config.getCurrentContext() ?? ""}". Set "context" in ${file} to one of: ${known.join(", ")}.`,
  );
}

async function missingRights(api: Client.AuthorizationV1Api, namespace: string): Promise<string[]> {
  const checks = RIGHTS.flatMap(([target, verbs]) =>
    verbs.map(async (verb) => {
      const body = { spec: { resourceAttributes: { ...target, verb, namespace } } };
      const { status } = await api.createSelfSubjectAccessReview({ body });
      return status?.allowed ? [] : [`${verb} ${[target.resource, target.subresource].filter(Boolean).join("/")}`];
    }),
  );
  return (await Promise.all(checks)).flat();
}

/** Undefined if the server did not answer. */
export function statusOf(error: unknown): number | undefined {
  const { code } = error as { code?: unknown };
  return typeof code === "number" ? code : undefined;
}

/** The server's own words, without the headers that the client puts in its message. */
export function complaintOf(error: unknown): string {
  const { body, message } = error as { body?: unknown; message?: string };
  if (typeof body !== "string") return message ?? messageOf(error);
  try {
    return JSON.parse(body).message ?? body;
  } catch {
    return body.slice(0, 500);
  }
}
