import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { MAIN, type NetworkPolicy } from "../sandbox/types.ts";
import { normalHost } from "./hosts.ts";

const MAX_ITEMS = 1_000;
const HOST_HINT = 'must be a host name, "*.suffix", an address or a CIDR range, with no scheme, port or path';

/** Harbor ignores unknown keys and public tasks carry some. Only a near miss is an error: it would drop a setting. */
function table<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$loose> {
  const known = Object.keys(shape);
  return z.looseObject(shape).superRefine((value, context) => {
    for (const key of Object.keys(value).filter((it) => !known.includes(it))) {
      const typed = key.toLowerCase().replaceAll("-", "_");
      const meant = known.find((it) => distance(typed, it) <= 1 || it.startsWith(`${typed}_`));
      if (meant) context.addIssue({ code: "custom", path: [key], message: `unknown key. Did you mean "${meant}"?` });
    }
  });
}

/** Harbor takes a number in quotes too. */
function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess((value) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? +value : value), schema);
}

const positive = numeric(z.number().positive());
const text = z.string().regex(/^[^\0]*$/, "must not contain a NUL character");
const env = z.record(z.string().regex(/^[^=\0]+$/), text, { error: envFault }).default({});
const networkMode = z.enum(["public", "no-network", "allowlist"]).optional();
const anything = z.unknown().optional();
const seconds = numeric(z.number().nonnegative());
const user = z.union([text.min(1), z.int().nonnegative().transform(String)], "must be a name or a UID").optional();
const service = text
  .trim()
  .regex(/^[a-z\d][\w.-]*$/i, "must be the name of a compose service")
  .default(MAIN);
const hosts = listOf(text.transform(normalHost).pipe(z.string(HOST_HINT)));

function listOf<Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodArray<Item>> {
  return z.array(item).max(MAX_ITEMS).default([]);
}

function envFault(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === "invalid_key" ? "is not a variable name" : undefined;
}

const SIZE_HINT = 'must be a size such as "2G" or "512M"';
const sizeInMb = z
  .string(SIZE_HINT)
  .trim()
  .toUpperCase()
  .regex(/^\d*\.?\d+ *[GMK]$/, SIZE_HINT)
  .transform((size) => Math.trunc(Number.parseFloat(size) * 1024 ** ("KMG".indexOf(size.slice(-1)) - 1)))
  .pipe(z.number().positive("must be at least 1M"));

function checkAllowedHosts(
  value: { network_mode?: unknown; allowed_hosts: unknown[] },
  context: z.RefinementCtx,
): void {
  if (value.allowed_hosts.length > 0 && value.network_mode !== "allowlist") {
    context.addIssue({ code: "custom", path: ["allowed_hosts"], message: 'needs network_mode = "allowlist"' });
  }
}

/** Harbor ignores these outside their tables, and runs with the network open. */
function misplaced(isHarmless: (value: unknown) => boolean): z.ZodOptional<z.ZodUnknown> {
  return z.unknown().refine(isHarmless, "has no effect here. Move it under [environment]").optional();
}

const strayInternet = misplaced((value) => value !== false);
const phase = { user, allow_internet: strayInternet, network_mode: networkMode, allowed_hosts: hosts };

const healthcheck = table({
  command: text,
  interval_sec: seconds.default(5),
  timeout_sec: positive.default(30),
  start_period_sec: seconds.default(0),
  start_interval_sec: seconds.default(5),
  retries: numeric(z.int().nonnegative()).default(3),
}).optional();

const mcpServer = table({
  name: text.min(1),
  transport: z
    .enum(["stdio", "sse", "streamable-http", "http"])
    .default("sse")
    .transform((name) => (name === "http" ? "streamable-http" : name)),
  url: text.default(""),
  command: text.default(""),
  args: listOf(text),
  env,
  headers: z
    .record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), text.regex(/^[^\r\n]*$/, "must be one line"))
    .default({}),
}).superRefine((server, context) => {
  const key = server.transport === "stdio" ? "command" : "url";
  if (!server[key]) context.addIssue({ code: "custom", path: [key], message: `is required for ${server.transport}` });
});

const innerPath = text.refine((path) => !path.split("/").includes(".."), 'must not contain ".."');

const artifacts = listOf(
  z.preprocess(
    (entry) => (typeof entry === "string" ? { source: entry } : entry),
    table({
      source: innerPath.min(1),
      destination: innerPath
        .regex(/^(?!\/|[./]+$|(\.\/)*manifest\.json\/*$)[^\\]*$/, "must be a relative path other than manifest.json")
        .optional(),
      exclude: listOf(text),
      service,
    }).refine((entry) => entry.service === MAIN || entry.source.startsWith("/"), {
      path: ["source"],
      message: "must be an absolute path in a sidecar",
    }),
  ),
);

const environment = table({
  build_timeout_sec: positive.default(600),
  docker_image: text.trim().optional(),
  os: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["linux", "windows"]))
    .default("linux"),
  cpus: positive.optional(),
  memory_mb: numeric(z.int().positive()).optional(),
  memory: sizeInMb.optional(),
  // They only raise a cap, so a value that makes no sense does no harm.
  storage_mb: positive.optional().catch(undefined),
  storage: sizeInMb.optional().catch(undefined),
  gpus: numeric(z.int().nonnegative()).default(0),
  gpu_types: listOf(text),
  tpu: anything,
  env,
  workdir: text.regex(/^(\/|[A-Za-z]:)/, "must be an absolute path").optional(),
  skills_dir: text.optional(),
  network_mode: networkMode,
  allowed_hosts: hosts,
  allow_internet: z.union([z.boolean(), z.stringbool()], "must be true or false").optional(),
  healthcheck,
  mcp_servers: listOf(mcpServer),
})
  .superRefine(checkAllowedHosts)
  .refine(({ memory, memory_mb }) => memory === undefined || memory_mb === undefined || memory === memory_mb, {
    path: ["memory"],
    message: "disagrees with memory_mb; keep one of them",
  });

const agent = table({ ...phase, timeout_sec: positive.optional() })
  .superRefine(checkAllowedHosts)
  .prefault({});

const verifier = table({
  ...phase,
  timeout_sec: positive.default(600),
  env,
  environment_mode: z.enum(["shared", "separate"]).optional(),
  environment: environment.optional(),
  collect: listOf(table({ command: text, service, timeout_sec: positive.default(60), user })),
})
  .superRefine(checkAllowedHosts)
  .refine((it) => it.environment_mode !== "shared" || it.environment === undefined, {
    path: ["environment_mode"],
    message: 'cannot be "shared" when the verifier has an environment of its own',
  })
  .prefault({});

const step = table({
  name: text.max(255).regex(/^[^<>:"/\\|?*\p{Cc}]*[^<>:"/\\|?*\p{Cc}. ]$/u, "must be the name of a folder in steps/"),
  agent,
  verifier,
  min_reward: z.union([z.number(), z.record(z.string(), z.number())], "must be a number or a table of them").optional(),
  healthcheck,
  artifacts,
});

/** Their folders would be one where letter case is ignored. */
function checkNamesDiffer(steps: { name: string }[], context: z.RefinementCtx): void {
  const keys = steps.map(({ name }) => name.normalize().toLowerCase());
  const index = keys.findIndex((key, at) => keys.indexOf(key) < at);
  if (index >= 0) context.addIssue({ code: "custom", path: [index, "name"], message: "is an earlier step's too" });
}

/** Harbor's `task.toml`, schema 1.0 to 1.4. What cannot be honoured is read only far enough to name it. */
export const taskConfig = table({
  task: z
    .looseObject({ name: z.string().regex(/^([a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/i, 'must look like "org/name"') })
    .optional(),
  metadata: z.record(z.string(), z.unknown()).default({}),
  agent,
  verifier,
  solution: table({ env }).prefault({}),
  environment: environment.prefault({}),
  artifacts,
  steps: listOf(step).superRefine(checkNamesDiffer),
  multi_step_reward_strategy: z.enum(["mean", "final"]).default("mean"),
  network_mode: misplaced((value) => value === "public"),
  allow_internet: strayInternet,
});

export type TaskConfig = z.output<typeof taskConfig>;
export type EnvironmentConfig = TaskConfig["environment"];
export type StepConfig = TaskConfig["steps"][number];

/** The mode in force unless a phase overrides it. */
export function networkOf({ environment }: Pick<TaskConfig, "environment">): NetworkPolicy["network"] {
  return environment.network_mode ?? (environment.allow_internet === false ? "no-network" : "public");
}

/** A timer set beyond 24 days fires at once, and tasks do write such figures to mean "no limit". */
export function toTimerMs(seconds: number): number {
  return Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1);
}
