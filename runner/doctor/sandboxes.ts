import { execa } from "execa";
import { DEFAULT_CAPS } from "../../sandbox/caps.ts";
import { composeProgram } from "../../sandbox/compose/program.ts";
import type { Engine } from "../../sandbox/docker/engine.ts";
import { Images } from "../../sandbox/docker/images.ts";
import { openEngine } from "../../sandbox/docker/provider.ts";
import { roomOn } from "../../sandbox/docker/room.ts";
import { openLocal } from "../../sandbox/local/provider.ts";
import type { SandboxName } from "../../sandbox/types.ts";
import { messageOf } from "../../support/errors.ts";
import type { Finding } from "../../support/finding.ts";
import { checkSpace } from "./disk.ts";

const FIXES = {
  engine: "Start Docker, or set DOCKER_HOST to an engine that runs.",
  permission: "Join the group docker (sudo usermod -aG docker $USER) and log in again, or use rootless Docker.",
  command: "Install Docker's command-line client, and put it on PATH.",
  compose: "For tasks with sidecars, install Docker's Compose plugin (docker-compose-plugin).",
  buildx: "For Dockerfiles that need BuildKit, install Docker's buildx plugin (docker-buildx-plugin).",
  limits: "Use cgroup v2, with the memory and pids controllers delegated to the engine.",
  namespaces:
    "Use Docker. Or, on Linux, install util-linux and allow user namespaces; on Ubuntu, with " +
    "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0.",
};

/** Under `auto`, one sandbox that works is enough. */
export async function checkSandboxes(
  sandbox: SandboxName | "auto",
  processes = DEFAULT_CAPS.processes,
): Promise<Finding[]> {
  if (sandbox === "local") return [await checkNamespaces()];
  if (sandbox === "kubernetes") return (await import("../../sandbox/kubernetes/doctor.ts")).checkCluster(processes);
  if (sandbox !== "auto") return checkEngine();
  const [docker, local] = await Promise.all([checkEngine(), checkNamespaces()]);
  const mild = (it: Finding): Finding => (it.status === "failed" ? { ...it, status: "warning" } : it);
  if (docker[0]?.status === "ok") return [...docker, mild(local)];
  return [...(local.status === "ok" ? docker.map(mild) : docker), local];
}

function checkNamespaces(): Promise<Finding> {
  return attempt("namespaces", "failed", FIXES.namespaces, () => openLocal([]).then(() => "the local sandbox starts"));
}

async function checkEngine(): Promise<Finding[]> {
  let engine: Engine;
  try {
    ({ engine } = await openEngine());
  } catch (error) {
    const detail = messageOf(error).replace(/ Start one.*/, "");
    return [
      { check: "engine", status: "failed", detail, fix: /EACCES/.test(detail) ? FIXES.permission : FIXES.engine },
    ];
  }
  const [freeMb, ...tools] = await Promise.all([
    roomOn(engine.docker).then((room) => room.freeMb()),
    attempt("docker command", "failed", FIXES.command, async () => (await execa("docker", ["--version"])).stdout),
    attempt("compose", "warning", FIXES.compose, composeProgram),
    attempt("buildx", "warning", FIXES.buildx, async () => {
      const program = await new Images(engine).buildKit();
      if (!program) throw new Error("nothing here builds with BuildKit");
      return `${program} builds with BuildKit`;
    }),
    attempt("engine limits", "warning", FIXES.limits, async () => {
      const { MemoryLimit, PidsLimit } = await engine.docker.info();
      if (!MemoryLimit || PidsLimit === false) throw new Error("the engine cannot cap memory or processes");
      return "memory and processes can be capped";
    }),
  ]);
  const [place, otherwise] = ["the engine's storage", "run harnessgrid clean --images"];
  return [
    { check: "engine", status: "ok", detail: `Docker ${engine.version} at ${engine.variables.DOCKER_HOST}` },
    ...tools,
    ...(freeMb === undefined ? [] : [checkSpace("disk: engine", place, freeMb, 2 * DEFAULT_CAPS.diskMb, otherwise)]),
  ];
}

async function attempt(
  check: string,
  status: Finding["status"],
  fix: string,
  run: () => Promise<string>,
): Promise<Finding> {
  try {
    return { check, status: "ok", detail: await run() };
  } catch (error) {
    return { check, status, detail: messageOf(error), fix };
  }
}
