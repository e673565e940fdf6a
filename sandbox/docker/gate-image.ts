// The gate needs Node and nothing else, so its image is made of the runner's own Node, with no registry.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { tarOf } from "../tar.ts";
import type { FileEntry } from "../types.ts";
import { CACHE_LABELS, type Engine, outputOf, unlessMissing } from "./engine.ts";

const REPOSITORY = "harnessgrid-gate";
const LIST_LIBRARIES = "process.report.excludeNetwork = true; process.report.getReport().sharedObjects.join('\\n')";

/** For runners whose Node does not run on the engine, as on macOS. */
export const PUBLIC_NODE_IMAGE = "node:24-bookworm-slim";

/** An image with `node` on its path, or undefined if the runner's Node cannot make one. */
export async function ownNodeImage({ docker }: Engine): Promise<string | undefined> {
  if (process.platform !== "linux") return undefined;
  const { size, mtimeMs } = statSync(process.execPath);
  const tag = createHash("sha256")
    .update(`${process.version} ${process.arch} ${size} ${mtimeMs}`)
    .digest("hex")
    .slice(0, 16);
  const name = `${REPOSITORY}:${tag}`;
  if (!(await docker.getImage(name).inspect().catch(unlessMissing))) {
    // A new process, since this one has loaded add-ons too.
    const { stdout } = await execa(process.execPath, ["-p", LIST_LIBRARIES], {
      env: { NODE_OPTIONS: "" },
      lines: true,
    });
    const libraries = stdout.filter((path) => path.startsWith("/") && existsSync(path)).map((path) => resolve(path));
    const changes = [
      `ENV PATH=${JSON.stringify(dirname(process.execPath))}`,
      `ENV LD_LIBRARY_PATH=${JSON.stringify([...new Set(libraries.map(dirname))].join(":"))}`,
      ...Object.entries(CACHE_LABELS).map(([name, value]) => `LABEL ${name}=${value}`),
    ];
    const archive = Readable.from(tarOf(filesAt([process.execPath, ...libraries])));
    await text(await docker.importImage(archive, { repo: REPOSITORY, tag, changes: changes.join("\n") }));
  }
  // Some distributions' Node needs more than its libraries, and an engine may be of another architecture.
  const probe = { Image: name, Entrypoint: ["node", "-p", "6 * 7"], HostConfig: { NetworkMode: "none" } };
  return (await outputOf(docker, probe).catch(() => "")) === "42\n" ? name : undefined;
}

function* filesAt(paths: string[]): Generator<FileEntry> {
  for (const path of paths) yield { type: "file", path: path.slice(1), mode: 0o755, content: readFileSync(path) };
}
