// Starts a compose file's services in the pod's waiting containers, in the order that Compose would.
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { orAfter } from "../../support/deadline.ts";
import type { ComposeService } from "../compose/model.ts";
import { MAIN, SandboxError } from "../types.ts";
import type { Container } from "./container.ts";
import { tailOf } from "./exec.ts";

const UNITS_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const LONGEST_RECHECK_MS = 500;
const RESTART_MS = 1_000;
const FOREVER = new Promise<never>(() => {});

export interface Member {
  service: ComposeService;
  image: Docker.ImageInspectInfo["Config"];
  container: Container;
}

interface Running {
  /** Its status, once it will not be started again. */
  exited: Promise<number>;
  lastWords(): string;
}

export interface Startup {
  members: Map<string, Member>;
  startMain(): Promise<unknown>;
  /** Aborts when the sandbox is given up or closed. */
  ended: AbortSignal;
  onLost(error: SandboxError): void;
}

/** Resolves when every service has started, and those with a health check are healthy. */
export async function startServices({ members, startMain, ended, onLost }: Startup): Promise<void> {
  const member = (name: string): Member => members.get(name) as Member;
  const failure = async (name: string, what: string, more = ""): Promise<SandboxError> => {
    const words = `${(await started(name)).lastWords()}\n${more}`.trim();
    return new SandboxError(`the task's services did not start: ${name} ${what}${words && `\n${name}: ${words}`}`);
  };
  const completed = async (name: string): Promise<void> => {
    const status = await (await started(name)).exited;
    if (status !== 0) throw await failure(name, `exited with status ${status}`);
  };
  const healthy = once(async (name: string): Promise<void> => {
    await started(name);
    const complaint = await Promise.race([healthFailure(member(name), ended), completed(name)]);
    if (complaint !== undefined) throw await failure(name, "is unhealthy", complaint);
  });
  const started = once(async (name: string): Promise<Running> => {
    const needs = (member(name).service.depends_on ?? {}) as Record<string, { condition: string; required?: boolean }>;
    const waits = Object.entries(needs).map(async ([other, { condition, required = true }]) => {
      if (!members.has(other)) return;
      const wait = { service_healthy: healthy, service_completed_successfully: completed }[condition] ?? started;
      await wait(other).catch((error: unknown) => {
        if (required) throw error;
      });
    });
    await Promise.all(waits);
    if (name !== MAIN) return run(name, member(name), ended, onLost);
    await startMain();
    return { exited: FOREVER, lastWords: () => "" };
  });
  await Promise.all([...members.keys()].map(healthy));
}

function once<Result>(work: (name: string) => Promise<Result>): (name: string) => Promise<Result> {
  const results = new Map<string, Promise<Result>>();
  return (name) => {
    const result = results.get(name) ?? work(name);
    results.set(name, result);
    return result;
  };
}

async function run(
  name: string,
  { service, image, container }: Member,
  ended: AbortSignal,
  onLost: Startup["onLost"],
): Promise<Running> {
  // An entrypoint of the file's own also drops the image's command.
  const entrypoint = service.entrypoint ?? [image.Entrypoint ?? []].flat();
  const command = [...entrypoint, ...(service.command ?? (service.entrypoint ? [] : (image.Cmd ?? [])))];
  const [policy = "no", limit = Infinity] = String(service.restart ?? "no").split(":");
  let remote = await container.launch(command);
  let lastWords = tailOf(remote.stdout, remote.stderr);

  const follow = async (): Promise<number> => {
    for (let restarts = 0; ; restarts++) {
      const status = await remote.ended;
      if (status === undefined) throw new SandboxError(`the connection to ${name} was lost`);
      if (policy === "no" || (policy === "on-failure" && (status === 0 || restarts >= Number(limit)))) return status;
      await sleep(RESTART_MS, null, { signal: ended });
      remote = await container.launch(command);
      lastWords = tailOf(remote.stdout, remote.stderr);
    }
  };
  const exited = follow();
  exited.catch((error: unknown) => error instanceof SandboxError && onLost(error));
  return { exited, lastWords: () => lastWords() };
}

/** Asks more often than Docker, and gives up no sooner. Resolves to the last output of a check that never passed. */
async function healthFailure({ service, image, container }: Member, ended: AbortSignal): Promise<string | undefined> {
  const given = (service.healthcheck ?? {}) as Record<string, string> & { test?: string[] };
  const own = image.Healthcheck ?? {};
  const [kind = "NONE", ...words] = given.test ?? own.Test ?? [];
  if (given.disable || kind === "NONE") return undefined;
  const time = (text: string | undefined, ns: number | undefined, fallback: number): number =>
    Math.ceil(millisecondsOf(text ?? `${ns ?? 0}ns`)) || fallback;
  const intervalMs = time(given.interval, own.Interval, 30_000);
  const retries = Number(given.retries ?? own.Retries) || 3;
  const deadline = performance.now() + time(given.start_period, own.StartPeriod, 0) + retries * intervalMs;

  for (let tries = 1; ; tries++) {
    // The way through the API server is not the check's own time.
    const signal = orAfter(time(given.timeout, own.Timeout, 30_000) + 5_000, ended);
    const { exitCode, output } = await container.run(kind === "CMD" ? words : ["sh", "-c", ...words], { signal });
    if (exitCode === 0) return undefined;
    if (ended.aborted || (tries >= retries && performance.now() > deadline)) return output.toString().slice(-500);
    await sleep(Math.min(intervalMs, LONGEST_RECHECK_MS));
  }
}

/** Of a duration as Compose prints it, such as `1m30s`. */
function millisecondsOf(text: string): number {
  const parts = [...text.matchAll(/([\d.]+)([^\d.]+)/g)];
  return parts.reduce((total, [, amount, unit = ""]) => total + Number(amount) * (UNITS_MS[unit] ?? 0), 0);
}
