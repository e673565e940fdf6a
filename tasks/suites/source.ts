import { existsSync } from "node:fs";
import { parse, posix, resolve } from "node:path";
import { InputError } from "../../support/errors.ts";
import { looksLikeUrl, parseRemote, type Remote, repositoryName } from "../git/remote.ts";

/** Each suite in its makers' own repository, at a commit, so that a name means the same tasks everywhere. */
export const NAMED_SUITES: Record<string, string> = {
  "terminal-bench@2.0":
    "https://github.com/laude-institute/terminal-bench-2.git#69671fbaac6d67a7ef0dfec016cc38a64ef7a77c",
  "terminal-bench@2.1":
    "https://github.com/harbor-framework/terminal-bench-2-1.git#7131e4375048a0e408a8fb404b5f499d726b695b:tasks",
  "deep-swe@1.1": "https://github.com/datacurve-ai/deep-swe.git#435ee89ec2f2e2289f33b0da4f992f0b7b7266b9:tasks",
};

export interface GitSource extends Remote {
  /** The suite's name, or else `URL#REF:FOLDER` without credentials. */
  source: string;
  version: string | undefined;
  ref: string;
  /** Empty for the whole repository. */
  folder: string;
}

/** What a source names in a git repository, or undefined when it names a folder on this machine. */
export function gitSourceOf(text: string, baseDir: string): GitSource | undefined {
  if (looksLikeUrl(text)) return parseGitUrl(text);
  const typed = text.toLowerCase();
  const [family] = typed.split("@");
  const versions = Object.keys(NAMED_SUITES).filter((name) => name.startsWith(`${family}@`));
  // Whoever has cloned a suite, and names the clone, means the clone.
  if (versions.length === 0 || existsSync(resolve(baseDir, text))) return undefined;
  const name = typed === family && versions.length === 1 ? versions[0] : typed;
  const url = NAMED_SUITES[name ?? ""];
  if (!name || !url) throw new InputError(`"${text}" needs a known version: ${versions.join(" or ")}.`);
  return { ...parseGitUrl(url), source: name, version: name.split("@")[1] };
}

/** `URL#REF:FOLDER`, as Docker writes it; or `URL.git@REF`; or the address of a folder's page on GitHub or GitLab. */
function parseGitUrl(text: string): GitSource {
  const forms = [
    /^([^#]*)#([^:]*)(?::(.*))?$/s,
    /^(https?:\/\/[^/]+\/[^/]+\/.+?)(?:\/-)?\/tree\/([^/]+)(?:\/(.*))?$/is,
    /^(.*\/.*\.git)@([^:]*)(?::(.*))?$/s,
  ];
  const [, address = text, typedRef, typedFolder = ""] = forms.map((form) => form.exec(text)).find(Boolean) ?? [];
  const remote = parseRemote(address);
  const ref = typedRef || "HEAD";
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_./@+-]*$/u.test(ref) || ref.includes("..")) {
    throw new InputError(`${remote.url}: ${JSON.stringify(ref)} is not a branch, a tag or a commit.`);
  }
  const folder = posix.join(".", typedFolder).replace(/^\.\/?$|\/$/, "");
  if (folder.split("/")[0] === ".." || /[\p{Cc}\p{Cf}]/u.test(folder)) {
    throw new InputError(`${remote.url}: ${JSON.stringify(typedFolder)} is not a folder inside the repository.`);
  }
  return { ...remote, source: `${remote.url}#${ref}${folder && `:${folder}`}`, version: undefined, ref, folder };
}

/** What a grid is called when it has only this source for a name. */
export function nameOfSource(text: string): string {
  const suite = gitSourceOf(text, ".");
  if (!suite) return parse(resolve(text)).name;
  return suite.version ? suite.source : repositoryName(suite.url);
}
