import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { vi } from "vitest";
import { available } from "../support/needs.ts";
import { BASE_IMAGE, hasDocker } from "../support/sandboxes.ts";

export const PATIENT = { timeout: 90_000, interval: 100 };

export const canStartEngine =
  hasDocker &&
  available("root and dockerd", process.getuid() === 0 && !execaSync("dockerd", ["-v"], { reject: false }).failed);

/** An engine that a test may restart and empty, in a network namespace of its own. */
export async function ownEngine() {
  const dir = mkdtempSync(join(tmpdir(), "engine-"));
  const env = { DOCKER_HOST: `unix://${dir}/sock` };
  const docker = async (...args) => (await execa("docker", args, { env, lines: true })).stdout;
  const flags = `--host ${env.DOCKER_HOST} --data-root ${dir}/data --exec-root ${dir}/exec --pidfile ${dir}/pid`;
  let daemon = null;
  const start = async () => {
    const args = ["--net", "--mount", "dockerd", "--iptables=false", "--bridge=none", ...flags.split(" ")];
    daemon = execa("unshare", args, { stdio: "ignore", reject: false });
    await vi.waitFor(() => docker("version"), PATIENT);
  };
  const stop = async () => {
    daemon.kill();
    await daemon;
  };
  await start();
  await execa("docker", ["save", BASE_IMAGE], { buffer: false }).pipe("docker", ["load"], { env });
  const remove = () => stop().then(() => rmSync(dir, { recursive: true, force: true }));
  return { env, docker, start, stop, remove };
}

/** The ids of the processes whose command line or environment holds the text. */
export function processesWith(text, file = "cmdline") {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/${file}`, "latin1").includes(text);
    } catch {
      return false;
    }
  });
}

/** Holds whoever waits at it until it is opened. */
export function barrier() {
  const opened = new AbortController();
  const wait = once(opened.signal, "abort");
  return { wait, open: () => opened.abort() };
}

/** The task that a conversation is about, given the instruction of `task`. */
export const taskOf = (conversation) => /Do ([\w-]+)\./.exec(JSON.stringify(conversation.messages))[1];

export function files(...tasks) {
  return Object.assign({}, ...tasks);
}

/** Lets a task made by `task` have the network. */
export function withNetwork(taskFiles) {
  return Object.fromEntries(
    Object.entries(taskFiles).map(([path, text]) => [path, text.replace("no-network", "public")]),
  );
}
