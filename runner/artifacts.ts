// What a task names to be taken from its sandbox: kept with the attempt, and all that a separate verifier gets.
import { hash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { gist } from "../adapters/cli-harness.ts";
import { type Download, type FileEntry, MAIN, type Sandbox, TooLargeError } from "../sandbox/types.ts";
import { Clock } from "../support/clock.ts";
import { hideValues } from "../support/hide-values.ts";
import type { Artifact, Hook, Task } from "../tasks/types.ts";
import { ARTIFACTS_DIR } from "../tasks/verifier.ts";
import { saveFiles } from "./attempt-files.ts";

const FOLDER = "artifacts";
const MANIFEST = "manifest.json";

export interface Collected extends Download {
  service: string;
  source: string;
  destination: string;
  /** Why it could not be taken. */
  fault?: string;
}

export interface Collection {
  artifacts: Collected[];
  /** As in Harbor, these do not stop the trial. */
  failedHooks: string[];
  /** The verifier's `collectionHash`, if the artifacts are exactly what a separate verifier gets. */
  exactFor: string | undefined;
}

/** The main service goes first. If it has no further use it is then stopped, so that the agent cannot touch a sidecar's. */
export async function collectArtifacts(
  sandbox: Sandbox,
  task: Task,
  mayStopMain: boolean,
  interrupt: AbortSignal,
): Promise<Collection> {
  const { collect, artifacts, environment, collectionHash } = task.verifier;
  const collection: Collection = { artifacts: [], failedHooks: [], exactFor: environment && collectionHash };
  if (collect.length > 0) await sandbox.setNetwork(task.environment);
  for (const isMain of [true, false]) {
    const isDue = ({ service }: Hook | Artifact): boolean => (service === MAIN) === isMain;
    if (!isMain && mayStopMain && [...collect, ...artifacts].some(isDue)) await sandbox.stopMain();
    for (const { service, command, user, timeoutMs } of collect.filter(isDue)) {
      const [machine, clock] = [sandbox.service(service), new Clock(timeoutMs)];
      const signal = AbortSignal.any([clock.expired, interrupt]);
      const { exitCode, output } = await machine.exec(command, { user, signal }).finally(() => clock.stop());
      if (exitCode !== 0) collection.failedHooks.push(`${service}: ${gist(output, exitCode)}`);
    }
    for (const artifact of artifacts.filter(isDue))
      collection.artifacts.push(await take(sandbox, artifact, environment !== undefined));
  }
  return collection;
}

async function take(sandbox: Sandbox, artifact: Artifact, mustBeWhole: boolean): Promise<Collected> {
  const { service, exclude } = artifact;
  const source = posix.resolve(sandbox.workdir, artifact.source);
  const names = { service, source, destination: posix.join(".", artifact.destination ?? artifact.source) };
  // Every trial has this folder, nearly always empty. This way starts no process then, and needs no tar.
  if (!mustBeWhole && service === MAIN && source === ARTIFACTS_DIR && exclude.length === 0) {
    const files = [...(await sandbox.download(source))];
    return {
      ...names,
      skipped: [],
      entries: files.map(([path, content]) => ({ type: "file", path: `${source}/${path}`, mode: 0o644, content })),
    };
  }
  try {
    return { ...names, ...(await sandbox.service(service).downloadPath(source, exclude)) };
  } catch (error) {
    if (!(error instanceof TooLargeError)) throw error;
    return { ...names, entries: [], skipped: [], fault: error.message };
  }
}

/** Each goes to the path that it came from, and a folder replaces the one that is there. The first to name a path wins. */
export async function placeArtifacts(sandbox: Sandbox, { artifacts }: Collection): Promise<void> {
  for (const { source, entries } of artifacts.toReversed()) {
    if (entries[0]?.type === "directory") await sandbox.emptyFolder(source, 0o777);
    await sandbox.upload(
      entries.map((entry) => (entry.type === "directory" && entry.path === source ? { ...entry, mode: 0o777 } : entry)),
    );
  }
}

type Listed = Exclude<FileEntry, { type: "file" }> | { type: "file"; path: string; mode: number; sha256: string };
type Manifest = Omit<Collection, "artifacts"> & { artifacts: (Omit<Collected, "entries"> & { entries: Listed[] })[] };

/** Only regular files are written. Links and modes are in the manifest, where they can lead nowhere. */
export function saveArtifacts(dir: string, collection: Collection, secrets: Record<string, string>): void {
  const { artifacts, failedHooks, exactFor } = collection;
  if (!exactFor && failedHooks.length === 0 && artifacts.length === 1 && artifacts[0]?.entries.length === 0) return;
  const files = artifacts
    .toReversed()
    .flatMap((artifact) =>
      artifact.entries.flatMap((entry): [string, Buffer][] =>
        entry.type === "file" ? [[savedAs(artifact, entry.path), entry.content]] : [],
      ),
    );
  const listed = (entry: FileEntry): Listed =>
    entry.type === "file"
      ? { type: "file", path: entry.path, mode: entry.mode, sha256: hash("sha256", hideValues(entry.content, secrets)) }
      : entry;
  const manifest: Manifest = {
    failedHooks,
    exactFor: files.every(([name, content]) => isFreeOf(secrets, name, content)) ? exactFor : undefined,
    artifacts: artifacts.map((it) => ({ ...it, entries: it.entries.map(listed) })),
  };
  saveFiles(join(dir, FOLDER), [...files, [MANIFEST, Buffer.from(JSON.stringify(manifest, null, 2))]], secrets);
}

/** Undefined unless every file is there, byte for byte as it was taken. */
export function readArtifacts(dir: string): Collection | undefined {
  try {
    const root = realpathSync(join(dir, FOLDER));
    const manifest: Manifest = JSON.parse(readFileSync(join(root, MANIFEST), "utf8"));
    const artifacts = manifest.artifacts.map((artifact) => {
      const whole = (entry: Listed): FileEntry => {
        if (entry.type !== "file") return entry;
        const path = realpathSync(join(root, savedAs(artifact, entry.path)));
        const content = path.startsWith(root + sep) && readFileSync(path);
        if (!content || hash("sha256", content) !== entry.sha256) throw new Error(`${path} is not as it was taken`);
        return { type: "file", path: entry.path, mode: entry.mode, content };
      };
      return { ...artifact, entries: artifact.entries.map(whole) };
    });
    return { ...manifest, artifacts };
  } catch {
    return undefined;
  }
}

function isFreeOf(secrets: Record<string, string>, name: string, content: Buffer): boolean {
  return [Buffer.from(name), content].every((bytes) => hideValues(bytes, secrets).equals(bytes));
}

function savedAs({ source, destination }: Pick<Collected, "source" | "destination">, path: string): string {
  return posix.join(destination, posix.relative(source, path));
}
