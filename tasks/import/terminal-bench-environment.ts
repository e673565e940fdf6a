// A Terminal-Bench 1 task's Dockerfile and compose file, as a Harbor `environment/`.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { type Copy, DockerfileParser } from "dockerfile-ast";
import picomatch from "picomatch";
import { stringify } from "yaml";
import * as z from "zod";
import { readTextFile } from "../../support/text-file.ts";
import { readYamlFile } from "../../support/yaml-file.ts";
import { resolveInTask, type TreeEntry } from "../tree.ts";
import { innerPath, isWithin, placed } from "./parts.ts";
import type { Content } from "./types.ts";

const HIDDEN = ["tests", "run-tests.sh", "solution.sh", "solution.yaml", "task.yaml", "docker-compose.yaml"];
const IDLE = ["sh", "-c", "sleep infinity"];
/** The runner's variables that stand for a fixed text. The rest name its own images, containers and log folders. */
const VARIABLES = { TEST_DIR: "/tests", CONTAINER_LOGS_PATH: "/logs", CONTAINER_AGENT_LOGS_PATH: "/agent-logs" };

const build = z.preprocess(
  (it) => (typeof it === "string" ? { context: it } : it),
  z.looseObject({ context: innerPath.default("."), dockerfile: innerPath.default("Dockerfile") }),
);
const serviceSchema = z.looseObject({
  build: build.optional(),
  image: z.string().optional(),
  container_name: z.string().optional(),
  working_dir: z.string().optional(),
  environment: z.union([z.array(z.string()), z.record(z.string(), z.unknown())]).optional(),
  volumes: z.array(z.unknown()).optional(),
  networks: z.union([z.array(z.string()), z.record(z.string(), z.looseObject({}).nullable())]).optional(),
});
const composeSchema = z.looseObject({ services: z.record(z.string(), serviceSchema) });
type Service = z.output<typeof serviceSchema>;

interface Environment {
  files: Record<string, Content>;
  settings: object;
  notes: string[];
}

export function readEnvironment(dir: string, tree: TreeEntry[]): Environment | { reason: string } {
  const { services, version: _, ...topLevel } = readCompose(dir);
  const isClient = ([name, it]: [string, Service]): boolean =>
    Object.values(services).some(({ container_name }) => container_name?.includes("CLIENT_CONTAINER_NAME"))
      ? Boolean(it.container_name?.includes("CLIENT_CONTAINER_NAME"))
      : name === "client";
  const [clientName, client] = Object.entries(services).find(isClient) ?? [];
  if (!clientName || !client?.build) return { reason: "its compose file builds no client service" };
  const sidecars = Object.entries(services).filter(([name]) => name !== clientName);
  if (sidecars.some(([name]) => name === "main")) return { reason: 'it has a sidecar named "main"' };
  const { context, dockerfile, ...buildSettings } = client.build;
  const dockerfilePath = posix.join(context, dockerfile);
  if (!existsSync(join(dir, dockerfilePath))) return { reason: `it has no ${dockerfilePath}` };
  const recipe = readRecipe(resolveInTask(dir, dockerfilePath));

  const { build: __, working_dir, command = null, ...main } = portable(client, clientName, sidecars.length > 0);
  // Null brings back the image's own command, which Harbor replaces with a sleep.
  if (JSON.stringify(command) !== JSON.stringify(IDLE)) main.command = command;
  // Harbor builds environment/Dockerfile. A context that is further down moves up, if nothing else needs the rest.
  const root = sidecars.length === 0 && !main.volumes ? context : ".";
  if (root !== context || dockerfile !== "Dockerfile" || Object.keys(buildSettings).length > 0) {
    main.build = { context: posix.relative(root, context) || ".", dockerfile, ...buildSettings };
  }
  const others = sidecars.map(([name, it]) => [name, renamed(portable(it, name, true), clientName)]);
  const compose = stringify({ services: { main, ...Object.fromEntries(others) }, ...topLevel });
  const needsCompose = Object.keys(main).length + sidecars.length > 0;

  // Some Dockerfiles copy the whole task, tests and solution included. Only what they ask for by name is theirs.
  const isNamed = picomatch(context === "." && recipe.sources.length > 0 ? recipe.sources : "\0", { dot: true });
  const isKept = ({ path }: TreeEntry): boolean =>
    path !== "docker-compose.yaml" && (!HIDDEN.some((hidden) => isWithin(path, hidden)) || isNamed(path));
  const kept = tree
    .filter((entry) => isKept(entry) && (root === "." || entry.path.startsWith(`${root}/`)))
    .map((entry) => ({ ...entry, path: posix.relative(root, entry.path) }));
  const mountsAll = client.volumes?.some((volume) => /^\.\/?:/.test(String(volume)));
  const showedAll = mountsAll || (context === "." && recipe.copiesAll);
  return {
    files: {
      ...placed("environment", kept),
      ...(needsCompose && { "environment/docker-compose.yaml": filled(compose) }),
    },
    settings: { workdir: working_dir, env: { TEST_DIR: VARIABLES.TEST_DIR } },
    notes: showedAll ? ["its image or a mount held the whole task, and now lacks the tests and the solution"] : [],
  };
}

function readCompose(dir: string): z.output<typeof composeSchema> {
  if (!existsSync(join(dir, "docker-compose.yaml")))
    return composeSchema.parse({ services: { client: { build: ".", command: IDLE } } });
  return readYamlFile(resolveInTask(dir, "docker-compose.yaml"), composeSchema).value;
}

/** What a Dockerfile copies by name, as patterns. */
function readRecipe(file: string): { sources: string[]; copiesAll: boolean } {
  const instructions = DockerfileParser.parse(readTextFile(file)).getInstructions();
  const wordsOf = (it: Copy): string[] => it.getJSONStrings().map((word) => word.getJSONValue());
  const copies = instructions.filter((it) => ["COPY", "ADD"].includes(it.getKeyword())) as Copy[];
  const sources = copies
    .filter(
      (it) => !it.getFlags().some((flag) => flag.getName() === "from") && !it.getArgumentsContent()?.includes("<<"),
    )
    .flatMap((it) =>
      (wordsOf(it).length > 0 ? wordsOf(it) : it.getArguments().map((word) => word.getValue())).slice(0, -1),
    )
    .map((path) => posix.resolve("/", path).slice(1));
  return {
    sources: sources.filter((path) => /^[^*?]/.test(path)).flatMap((path) => [path, `${path}/**`]),
    copiesAll: sources.some((path) => path === "" || path === "*"),
  };
}

/** Without what belongs to Terminal-Bench's runner, or would stop two trials of the task from running at once. */
function portable(service: Service, name: string, hasPeers: boolean): Service {
  const { container_name, ports: _, image, volumes = [], environment, ...rest } = service;
  const kept: Service = { ...rest, ...(image && !service.build && { image }) };
  const mounts = volumes.filter((volume) => !/T_BENCH_TASK_\w*LOGS_PATH/.test(JSON.stringify(volume)));
  if (mounts.length > 0) kept.volumes = mounts;
  const variables = Array.isArray(environment)
    ? environment.filter((it) => !it.startsWith("TEST_DIR="))
    : Object.fromEntries(Object.entries(environment ?? {}).filter(([key]) => key !== "TEST_DIR"));
  if (Object.keys(variables).length > 0) kept.environment = variables;

  // The others may know it by the name that it loses.
  const alias = container_name?.includes("T_BENCH") || !container_name ? name : container_name;
  if (hasPeers && (container_name || name === "client") && !service.network_mode) {
    const listed = service.networks ?? ["default"];
    const networks = Array.isArray(listed) ? listed.map((it) => [it, null] as const) : Object.entries(listed);
    kept.networks = Object.fromEntries(
      networks.map(([network, it]) => [network, { ...it, aliases: [alias, it?.aliases ?? []].flat() }]),
    );
  }
  return kept;
}

function renamed(service: Service, clientName: string): Service {
  const { depends_on: needs } = service;
  const rename = (name: string): string => (name === clientName ? "main" : name);
  if (Array.isArray(needs)) return { ...service, depends_on: needs.map(rename) };
  if (!needs) return service;
  return { ...service, depends_on: Object.fromEntries(Object.entries(needs).map(([name, it]) => [rename(name), it])) };
}

function filled(compose: string): string {
  return Object.entries(VARIABLES).reduce(
    (text, [name, value]) => text.replaceAll(`\${T_BENCH_${name}}`, value),
    compose,
  );
}
