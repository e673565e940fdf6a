import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { basename, dirname, resolve } from "node:path";
import type { FileEntry, Mount } from "../types.ts";

/** Hidden under a new tmpfs in the sandbox's own mount namespace, where the root is put together. */
export const WORKSHOP = "/dev/shm";
export const NEW_ROOT = `${WORKSHOP}/root`;

const TOOLS = "/opt/harnessgrid/host";
export const HOST_NODE = `${TOOLS}/node`;
export const HOST_PATH = `${TOOLS}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`;
export const STANDARD_FOLDERS = [
  "/",
  "/etc",
  "/home",
  "/mnt",
  "/opt",
  "/root",
  "/run",
  "/srv",
  "/tmp",
  "/var",
  "/var/tmp",
];

const PROGRAM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** The only parts of the host's /etc that programs need. The rest may hold credentials. */
const SHARED_SETTINGS = [
  "/etc/alternatives",
  "/etc/ca-certificates",
  "/etc/ld.so.cache",
  "/etc/os-release",
  "/etc/pki/ca-trust",
  "/etc/pki/tls/certs",
  "/etc/ssl/certs",
];
/** Where people keep projects and settings among the programs. Either may hold a key. */
const PRIVATE_FOLDERS = ["/usr/src", "/usr/etc", "/usr/local/src", "/usr/local/etc"];
const HOLDS_PROGRAMS = /^(\/usr(\/local)?)?(\/share|\/(s?bin|lib[^/]*|include)(\/.*)?)?$/;
/** Node anywhere else may lie in a folder that is hidden. */
const IS_NODE_SHOWN = /^\/usr(\/local)?\/bin\//.test(process.execPath);
const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
const OWN_FILES = {
  "/etc/passwd": "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/:/bin/false\n",
  "/etc/group": "root:x:0:\nnogroup:x:65534:\n",
  // The sandbox keeps the host's name, and programs look their own name up.
  "/etc/hosts": `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`,
};
const OWN_LINKS = {
  "/dev/fd": "/proc/self/fd",
  "/dev/stdin": "fd/0",
  "/dev/stdout": "fd/1",
  "/dev/stderr": "fd/2",
  "/dev/ptmx": "pts/ptmx",
};

/** Whether a path lies in a folder that is the host's, and so read-only. */
export function isHostFolder(path: string): boolean {
  return [...PROGRAM_FOLDERS, ...SHARED_SETTINGS].some((folder) => `${path}/`.startsWith(`${folder}/`));
}

/** The user's own folders, which no sandbox may see even under /usr. */
export function privateFolders(): string[] {
  return [...PRIVATE_FOLDERS, process.cwd(), homedir()].filter((folder) => !HOLDS_PROGRAMS.test(folder));
}

let ownNode: Mount[] | undefined;

/**
 * The runner's own Node, which may live in a home folder; nothing if /usr already shows it. Some builds, such as
 * conda's, load libraries from `../lib`. Those come one by one, since that folder also holds the user's packages.
 */
export function nodeMounts(): Mount[] {
  if (isHostFolder(process.execPath)) return [];
  if (ownNode) return ownNode;
  // Otherwise the report looks up the name of every connected peer.
  Object.assign(process.report, { excludeNetwork: true });
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const libDir = resolve(process.execPath, "../../lib");
  const libraries = sharedObjects.map((path) => resolve(path)).filter((path) => dirname(path) === libDir);
  ownNode = [
    { source: process.execPath, target: HOST_NODE },
    ...libraries.map((source) => ({ source, target: resolve(HOST_NODE, "../../lib", basename(source)) })),
  ];
  return ownNode;
}

/**
 * The sandbox's root, to unpack in the workshop, with an `fstab` of all that is then mounted on it.
 * Two programs thus do the work of some thirty calls to mkdir, ln and mount.
 * `reach` gives the path at which the sandbox's user can open a mount's source.
 */
export function rootEntries(mounts: Mount[], secret: string[], reach: (index: number) => string): FileEntry[] {
  const entries: FileEntry[] = [];
  const addFile = (path: string, text = ""): void =>
    void entries.push({ type: "file", path: `root${path}`, mode: 0o644, content: Buffer.from(text) });
  const addLink = (path: string, target: string): void =>
    void entries.push({ type: "link", path: `root${path}`, target });

  const fstab: string[] = [];
  const mount = (source: string, target: string, type: string, options: string): void => {
    const escaped = [source, target].map((path) =>
      path.replace(/[ \t\n\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`),
    );
    fstab.push(`${escaped.join(" ")} ${type} ${options},X-mount.mkdir`);
  };
  const bind = (source: string, target: string, options: string, reached = source): void => {
    if (!statSync(source).isDirectory()) addFile(target);
    mount(reached, NEW_ROOT + target, "none", options);
  };

  for (const path of [...STANDARD_FOLDERS, "/dev/shm"]) {
    entries.push({ type: "directory", path: `root${path}`, mode: /tmp|shm/.test(path) ? 0o1777 : 0o755 });
  }
  for (const [path, content] of Object.entries(OWN_FILES)) addFile(path, content);
  for (const [path, target] of Object.entries(OWN_LINKS)) addLink(path, target);
  if (IS_NODE_SHOWN) addLink(HOST_NODE, process.execPath);
  if (existsSync("/usr/bin/python3")) addLink(`${TOOLS}/python`, "/usr/bin/python3");

  // pivot_root needs the new root to be a mount point.
  mount(NEW_ROOT, NEW_ROOT, "none", "bind");
  for (const path of PROGRAM_FOLDERS.filter(existsSync)) {
    if (lstatSync(path).isSymbolicLink()) addLink(path, readlinkSync(path));
    else bind(path, path, "rbind,ro");
  }
  for (const path of SHARED_SETTINGS.filter(existsSync)) bind(path, path, "rbind,ro");
  for (const path of DEVICES) bind(path, path, "bind");
  for (const path of outermost(secret).filter(isHostFolder)) mount("hidden", NEW_ROOT + path, "tmpfs", "ro");
  for (const [index, { source, target }] of mounts.entries()) bind(source, target, "rbind,ro", reach(index));
  mount("proc", `${NEW_ROOT}/proc`, "proc", "nosuid,nodev,noexec");
  mount("devpts", `${NEW_ROOT}/dev/pts`, "devpts", "newinstance,ptmxmode=666");
  mount("sysfs", `${WORKSHOP}/sys`, "sysfs", "nosuid,nodev,noexec");

  entries.push({ type: "file", path: "fstab", mode: 0o644, content: Buffer.from(`${fstab.join("\n")}\n`) });
  return entries;
}

function outermost(folders: string[]): string[] {
  const real = [...new Set(folders.filter(existsSync).map((folder) => realpathSync(folder)))];
  return real.filter((folder) => !real.some((other) => folder.startsWith(`${other}/`)));
}
