import type { Dashboard } from "./dashboard.ts";

/** Punctuation that ends a sentence is no part of either. A comma before an `@` is part of a password. */
const ADDRESS = /\b[a-z][a-z\d+.-]{0,20}:\/\/(?:[^\s"/@]*@)?[^\s,"]*[^\s,".:;)]/gi;
/** It may follow a provider's prefix, as in `hosted_vllm//home/lin/model`. */
const PATH = /(?<![^\s,=("'[:@/])(?:~?\/[^\s,"/]+\/|~\/|[A-Z]:\\)[^\s,"]*[^\s,".:;)]/g;

/** The dashboard with no text from a transcript or a provider's error, and with no address or path, even in a name. */
export function forSharing(dashboard: Dashboard): Dashboard {
  const { trials, failures } = dashboard;
  const bare: Dashboard = {
    ...dashboard,
    has_trajectories: false,
    // An id spells out its cell's names.
    trials: trials.map((trial, index) => ({ ...trial, trial: String(index), detail: null })),
    failures: { ...failures, suspicions: failures.suspicions.map((it) => ({ ...it, trial: "", quote: "" })) },
  };
  const [address, path] = [numbering("endpoint"), numbering("path")];
  const hidden = (text: string): string =>
    /[/\\]/.test(text) ? text.replace(ADDRESS, address).replace(PATH, path) : text;
  const hide = (value: unknown): unknown => {
    if (typeof value === "string") return hidden(value);
    if (Array.isArray(value)) return value.map(hide);
    if (!(value instanceof Object)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [hidden(key), hide(inner)]));
  };
  return hide(bare) as Dashboard;
}

/** Equal texts get equal names and others do not, so that two endpoints still show as a confound. */
function numbering(kind: string): (text: string) => string {
  const names = new Map<string, string>();
  return (text) => {
    const name = names.get(text) ?? `${kind}-${names.size + 1}`;
    names.set(text, name);
    return name;
  };
}
