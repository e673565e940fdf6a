import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { proxyEnvironment } from "../../support/proxy.ts";

/** Git sets these for a hook, and they would turn every command on the user's own repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))$/;
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  ...["core.fsmonitor=false", "core.sparseCheckout=false", "core.splitIndex=false", "core.symlinks=true"],
  ...["gc.auto=0", "maintenance.auto=false", "log.showSignature=false", "i18n.logOutputEncoding=UTF-8"],
].flatMap((setting) => ["-c", setting]);

/** The user's settings stay, since credentials, proxies and mirrors are among them. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name))),
    ...proxyEnvironment(),
    GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file",
    ...(!process.stderr.isTTY && { GIT_TERMINAL_PROMPT: "0" }),
  };
}

export interface GitOptions {
  /** The repository to work on. */
  gitDir?: string;
  input?: string;
  env?: Record<string, string>;
  timeoutMs?: number;
}

/** Runs git on the host, and gives its output. A failure is an `InputError` in git's own words. */
export function git(args: string[], { gitDir, input = "", env, timeoutMs }: GitOptions = {}): string {
  const { status, stdout, stderr, error } = spawnSync(
    "git",
    [...SETTINGS, ...(gitDir ? [`--git-dir=${gitDir}`] : []), ...args],
    { env: { ...gitEnvironment(), ...env }, input, timeout: timeoutMs, encoding: "utf8", maxBuffer: 2 ** 28 },
  );
  if (status === 0) return stdout;
  if (error && "code" in error && error.code === "ENOENT") throw new InputError("git is needed, and is not installed");
  const said = stderr?.split("\n").find((line) => /^(fatal|error|ssh):/.test(line)) ?? stderr?.trim();
  throw new InputError((said || error?.message || "git was stopped").replace(/^(fatal|error): |\.$/g, ""));
}

export interface GitEntry {
  type: "file" | "link" | "submodule";
  id: string;
  size: number;
  path: string;
}

/** The files and submodules of a tree, at any depth. */
export function filesOf(gitDir: string, tree: string): GitEntry[] {
  const listing = git(["ls-tree", "-r", "-l", "-z", "--full-tree", tree], { gitDir });
  return [...listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)].map(([, mode, id = "", size, path = ""]) => ({
    type: mode === "160000" ? "submodule" : mode === "120000" ? "link" : "file",
    id,
    size: Number(size),
    path,
  }));
}

/** Writes a tree's files byte for byte as they were committed. `gitDir` is a scratch repository: its index is replaced. */
export function writeTree(gitDir: string, tree: string, target: string, paths?: string[]): void {
  // This file outranks the tree's own .gitattributes, which could name a filter such as LFS or convert line ends.
  mkdirSync(join(gitDir, "info"), { recursive: true });
  writeFileSync(join(gitDir, "info/attributes"), "* -text -eol -filter -ident -working-tree-encoding\n");
  mkdirSync(target, { recursive: true });
  git(["read-tree", "--no-recurse-submodules", tree], { gitDir });
  git([`--work-tree=${target}`, "-C", target, "checkout-index", ...(paths ? ["-z", "--stdin"] : ["--all"])], {
    gitDir,
    input: paths?.map((path) => `${path}\0`).join("") ?? "",
  });
}
