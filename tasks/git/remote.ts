import { InputError } from "../../support/errors.ts";
import { type GitOptions, git } from "./command.ts";

export interface Remote {
  /** For git alone: it may hold a credential. */
  address: string;
  /** For messages and the record. */
  url: string;
}

const WITH_SCHEME = /^([a-z][\w+.-]*):\/\//i;
const SCP_LIKE = /^\w[\w.-]*@\w[\w.-]*:/;
const TRANSPORT_HELPER = /^[\w+.-]+::/;
const SCHEMES = ["https", "http", "ssh", "git", "file"];

export function looksLikeUrl(text: string): boolean {
  return [WITH_SCHEME, SCP_LIKE, TRANSPORT_HELPER].some((form) => form.test(text));
}

/** No error here repeats the text, in which a credential cannot yet be told from the rest. */
export function parseRemote(text: string): Remote {
  const address = text.replace(/^git\+/i, "").replace(WITH_SCHEME, (start) => start.toLowerCase());
  if (/[\p{Cc}\p{Cf}?]/u.test(address)) throw new InputError('A git URL cannot hold a "?" or a control character.');
  if (SCP_LIKE.test(address) && !address.includes(":-")) return { address, url: address };
  const scheme = WITH_SCHEME.exec(address)?.[1] ?? "";
  if (!SCHEMES.includes(scheme)) {
    throw new InputError(`A git URL starts with ${SCHEMES.map((it) => `${it}://`).join(", ")} or USER@HOST:.`);
  }
  if (scheme === "file") return { address, url: address };
  const [, user = "", host = "", path = ""] = /^\w+:\/\/(?:([^/]*)@)?([^/]*)(.*)$/.exec(address) ?? [];
  if (!/^(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?$/i.test(host) || user.startsWith("-") || path.length < 2) {
    throw new InputError('A git URL needs a host and a path. In a password, write "/" as %2F and "#" as %23.');
  }
  // Over HTTP a token often stands in the user's place.
  const account = scheme === "ssh" && user ? `${user.split(":")[0]}@` : "";
  return { address, url: `${scheme}://${account}${host}${path}` };
}

export function repositoryName(url: string): string {
  const last = url.replace(/\/?(\.git)?\/*$/, "").replace(/^.*[/:]/, "");
  return last.replace(/[^\w.-]+/g, "-").replace(/^[^a-z\d]+/i, "") || "repository";
}

/** Runs a command that reaches the remote. `args` end with the options; the address and `rest` follow as operands. */
export function gitAt({ address, url }: Remote, args: string[], rest: string[], options?: GitOptions): string {
  try {
    return git([...args, "--", address, ...rest], options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${url} cannot be fetched: ${error.message.replace(/(:\/\/)[^/\s]*@/g, "$1")}.`);
  }
}
