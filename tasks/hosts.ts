import { isIP } from "node:net";

const LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;

/** An entry of `allowed_hosts` as a sandbox takes it, or undefined if it is none. */
export function normalHost(written: string): string | undefined {
  const host = written.trim().toLowerCase().replace(/\.$/, "");
  const [, address = "", prefix = "0"] = /^([^/%]*)(?:\/(\d{1,3}))?$/.exec(host) ?? [];
  const version = isIP(address);
  if (version) return Number(prefix) <= (version === 4 ? 32 : 128) ? host : undefined;
  const name = host.replace(/^\*\./, "");
  return !isIP(name) && name.split(".").every((label) => LABEL.test(label)) ? host : undefined;
}
