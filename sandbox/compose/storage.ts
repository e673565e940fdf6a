// What a compose file mounts from its task is copied, for each trial anew. A real mount would let one trial change the
// task for the next, and would not work on another machine's engine.
import { posix } from "node:path";
import { entriesUnder, entryIn } from "../context.ts";
import { type ContextEntry, MAIN } from "../types.ts";
import { below, type ComposeMount, type ComposeService, LOGS_DIR, type Project, placeIn } from "./model.ts";

const FILE_FOLDERS = { secrets: "/run/secrets", configs: "/" } as const;

export interface Storage {
  /** Volumes that stand in for folders, by name. The first entry of each is the folder itself. */
  folders: Map<string, ContextEntry[]>;
  /** By service. Mounts of the task's own folders are now mounts of those volumes. */
  mounts: Map<string, ComposeMount[]>;
  /** Single files to put into each service, by their paths there. */
  files: Map<string, ContextEntry[]>;
}

export function storageOf(project: Project, context: ContextEntry[]): Storage {
  const storage: Storage = { folders: new Map(), mounts: new Map(), files: new Map() };
  const names = new Map<string, string>();
  const logMounts: ComposeMount[] = [];
  const standIn = (source: string, mode: number, content: () => ContextEntry[]): Omit<ComposeMount, "target"> => {
    const name = names.get(source) ?? `harnessgrid.folder.${names.size}`;
    if (!names.has(source)) storage.folders.set(name, [{ type: "directory", path: "", mode }, ...content()]);
    names.set(source, name);
    return { type: "volume", source: name, volume: { nocopy: true } };
  };

  for (const [name, service] of Object.entries(project.services)) {
    const files = namedFiles(service, project, context);
    const mounts = (service.volumes ?? []).flatMap((mount): ComposeMount[] => {
      const { type, source = "", target, read_only = false } = mount;
      if (type !== "bind") return [mount];
      const log = below(LOGS_DIR, source);
      if (log) {
        const volume = standIn(`/logs/${log}`, 0o777, () => []);
        logMounts.push({ ...volume, target: `/logs/${log}` });
        return [{ ...volume, target, read_only }];
      }
      const place = placeIn(context, source);
      if (place === undefined) return [mount];
      const entry = entryIn(context, place);
      if (entry?.type !== "file") {
        return [{ ...standIn(place, 0o755, () => entriesUnder(context, place)), target, read_only }];
      }
      files.push({ ...entry, path: target });
      return [];
    });
    storage.mounts.set(name, mounts);
    storage.files.set(name, files);
  }
  const byTarget = [...(storage.mounts.get(MAIN) ?? []), ...logMounts].map((mount) => [mount.target, mount] as const);
  storage.mounts.set(MAIN, [...new Map(byTarget).values()]);
  return storage;
}

function namedFiles(service: ComposeService, project: Project, context: ContextEntry[]): ContextEntry[] {
  return (["secrets", "configs"] as const).flatMap((kind) =>
    (service[kind] ?? []).map(({ source, target = source, mode = 0o444 }): ContextEntry => {
      const { file, content = "" } = project[kind]?.[source] ?? {};
      const entry = file === undefined ? undefined : entryIn(context, placeIn(context, file) ?? "");
      return {
        type: "file",
        path: posix.resolve(FILE_FOLDERS[kind], target),
        // The mode that a task gives is meant for an owner that a copy does not have.
        mode:
          0o444 |
          (typeof mode === "string" ? Number.parseInt(mode, 8) : mode) |
          (entry?.type === "file" ? entry.mode & 0o111 : 0),
        read: entry?.type === "file" ? entry.read : () => Buffer.from(content),
      };
    }),
  );
}
