import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { parse } from "yaml";
import { temporaryPrefix } from "../../support/temporary.ts";
import { type Environment, MAIN, SetupError } from "../types.ts";
import { faultsOf } from "./check.ts";
import { type ComposeService, LOGS_DIR, type Project, TASK_DIR } from "./model.ts";
import { complaintIn, composeProgram } from "./program.ts";
import { sourcesOf } from "./sources.ts";

const TIMEOUT_MS = 60_000;
const MAIN_IMAGE_NAME = "harnessgrid-main";

/** Lays the task's compose file over `main`, as Harbor does. A `SetupError` names all that it may not do. */
export async function loadProject(environment: Environment, composeFile: string): Promise<Project> {
  try {
    const project = await resolveProject(environment, composeFile);
    const faults = faultsOf(project, environment);
    if (faults.length > 0) throw new SetupError(faults.join("; "));
    return project;
  } catch (error) {
    throw error instanceof SetupError
      ? new SetupError(`its ${composeFile}: ${error.message.replace(` of ${composeFile}:`, ":")}`)
      : error;
  }
}

async function resolveProject(environment: Environment, composeFile: string): Promise<Project> {
  const program = await composeProgram();
  const dir = await realpath(await mkdtemp(temporaryPrefix()));
  const contextDir = join(dir, "environment");
  const variables = variablesOf(environment, contextDir);
  try {
    const sources = sourcesOf(environment.context, composeFile, contextDir);
    for (const [path, text] of sources) {
      await mkdir(dirname(join(contextDir, path)), { recursive: true });
      await writeFile(join(contextDir, path), text);
    }
    await writeFile(join(dir, "main.json"), JSON.stringify({ services: { [MAIN]: mainOf(environment) } }));
    await writeFile(join(dir, "variables"), dotenvOf(variables));
    const flags = [
      ["--project-name", "harnessgrid", "--project-directory", contextDir],
      sources.has(".env") ? ["--env-file", join(contextDir, ".env")] : [],
      // In a file, since Compose itself would obey a variable such as LD_PRELOAD.
      ["--env-file", join(dir, "variables")],
      ["--file", join(dir, "main.json"), "--file", join(contextDir, composeFile)],
    ];
    const options = { cwd: contextDir, extendEnv: false, env: {}, reject: false, timeout: TIMEOUT_MS };
    const { stdout, stderr, failed } = await execa(program, [...flags.flat(), "config", "--format", "json"], options);

    const unset = new Set([...stderr.matchAll(/The \\?"(\w+)\\?" variable is not set/g)].map(([, name]) => name));
    if (unset.size > 0) {
      throw new SetupError(
        `it reads ${[...unset].join(", ")} from the host, and the grid's pass_env does not pass that`,
      );
    }
    if (/cannot expand '~'/.test(stderr)) throw new SetupError("it names a path in the host's home folder (~)");
    if (failed) {
      const reason = complaintIn(stderr).replaceAll(`${contextDir}/`, "").replaceAll(`${dir}/`, "");
      throw new SetupError(reason || "Compose cannot read it");
    }
    const project: Project = JSON.parse(stdout.replaceAll("$$", "$").replaceAll(dir, TASK_DIR));
    for (const file of Object.values({ ...project.configs }).concat(Object.values({ ...project.secrets }))) {
      if (file.environment !== undefined) file.content = new Map(Object.entries(variables)).get(file.environment);
    }
    // Compose's output names the default network for every service.
    const written = parse(sources.get(composeFile) ?? "")?.services ?? {};
    const exempt = Object.keys(project.services).filter((name) => name !== MAIN && "networks" in (written[name] ?? {}));
    return { ...project, exempt };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

function mainOf({ image, hasDockerfile }: Environment): ComposeService {
  const command = ["sh", "-c", "sleep infinity"];
  if (image) return { image, command };
  return hasDockerfile ? { image: MAIN_IMAGE_NAME, build: { context: "." }, command } : { command };
}

/** All that a compose file can read. Harbor's own names win, and the rest of the host's variables are not there. */
function variablesOf({ grants, env, image, cpus, memoryMb }: Environment, contextDir: string): Record<string, string> {
  const logs = Object.entries({ VERIFIER_LOGS: "verifier", AGENT_LOGS: "agent", ARTIFACTS: "artifacts" });
  return {
    // Tasks that came from Terminal-Bench 1 still name it, and Harbor leaves it blank.
    TEST_DIR: "",
    ...grants?.variables,
    ...env,
    MAIN_IMAGE_NAME,
    CONTEXT_DIR: contextDir,
    PREBUILT_IMAGE_NAME: image ?? "",
    CPUS: cpus ? String(cpus) : "",
    MEMORY: memoryMb ? `${memoryMb}M` : "",
    ...Object.fromEntries(logs.map(([name, folder]) => [`HOST_${name}_PATH`, `${LOGS_DIR}/${folder}`])),
    ...Object.fromEntries(logs.map(([name, folder]) => [`ENV_${name}_PATH`, `/logs/${folder}`])),
  };
}

function dotenvOf(variables: Record<string, string>): string {
  const escaped = (value: string): string =>
    value
      .replace(/[\\"$]/g, "\\$&")
      .replaceAll("\n", "\\n")
      .replaceAll("\r", "\\r");
  return Object.entries(variables)
    .filter(([name]) => /^[a-z_]\w*$/i.test(name))
    .map(([name, value]) => `${name}="${escaped(value)}"\n`)
    .join("");
}
