// Whether a permission rule, such as `bash(git push *)`, covers a call.
import { posix } from "node:path";
import picomatch from "picomatch";
import { lookUp, string } from "../../../gateway/protocols/json.ts";
import { parseRule } from "../../../profiles/plugins/rule.ts";
import { SUBJECTS } from "../../../profiles/plugins/tool-names.ts";
import type { Agent, ToolCall } from "../types.ts";
import { asClaudeCall } from "./claude-call.ts";
import { commandsIn, type Spellings } from "./commands.ts";

/** As in Claude Code, where a rule for `Edit` is one for every change to a file. */
const ALSO = { Write: ["Edit"], Glob: ["Read"], Grep: ["Read"], Agent: ["Task"] };

/** Every tool refuses a longer one, and a glob would be slow on it. */
const MAX_PATH = 4_096;

/** A call, for rules to be tried on. */
export class Subject {
  readonly #names: string[];
  readonly #field: string | undefined;
  readonly #text: string;
  readonly #workdir: string;
  #parts: Spellings[] | undefined | null = null;

  constructor(call: ToolCall, workdir: string) {
    const { name, input } = asClaudeCall(call, workdir);
    const server = /^mcp__.+?(?=__)/.exec(name) ?? [];
    this.#names = [call.name, name, ...(lookUp(ALSO, name) ?? []), ...server];
    this.#field = lookUp(SUBJECTS, name);
    this.#text = string(input[this.#field ?? ""]) ?? "";
    this.#workdir = workdir;
  }

  /** Whether the rule covers any of it. A script that cannot be read might run anything. */
  touches(rule: string): boolean {
    const { tool, pattern } = parseRule(rule);
    if (!this.#isNamed(tool)) return false;
    if (pattern === undefined || this.#matches(pattern, this.#text)) return true;
    return this.parts?.some((part) => part.some((text) => this.#matches(pattern, text))) ?? true;
  }

  /** Whether the rules together cover all of it. */
  isWithin(rules: string[]): boolean {
    const patterns = rules.map(parseRule).filter(({ tool }) => this.#isNamed(tool));
    if (patterns.some(({ pattern }) => pattern === undefined)) return true;
    // `./git` is not `git`, so only the words as written count: the first spelling, and that inside the last wrapper.
    const isCovered = (part: Spellings): boolean =>
      patterns.some(({ pattern = "" }) => [part[0], part.at(-2)].some((it) => it && this.#matches(pattern, it)));
    return patterns.length > 0 && (this.parts?.every(isCovered) ?? false);
  }

  /** Undefined for a script that is not valid bash. */
  get parts(): Spellings[] | undefined {
    if (this.#parts === null) this.#parts = this.#field === "command" ? commandsIn(this.#text) : [[this.#text || "."]];
    return this.#parts;
  }

  #isNamed(tool: string): boolean {
    return this.#names.some((name) => fits(tool, name));
  }

  #matches(pattern: string, text: string): boolean {
    if (this.#field?.endsWith("path"))
      return text.length > MAX_PATH || isUnder(pattern, posix.resolve(this.#workdir, text), this.#workdir);
    if (this.#field === "url" && pattern.startsWith("domain:")) {
      return fits(pattern.slice("domain:".length).toLowerCase(), URL.parse(text)?.hostname ?? "");
    }
    // `git push *`, and the older `git push:*`, cover a bare `git push` too.
    const stem = /[ :]\*$/.test(pattern) && this.#field === "command" ? pattern.slice(0, -2) : undefined;
    return fits(pattern, text) || (stem !== undefined && fits(`${stem} *`, `${text} `));
  }
}

/** As in a .gitignore, a name with no slash is found at any depth, and a folder stands for all that it holds. */
function isUnder(pattern: string, path: string, workdir: string): boolean {
  const isAnywhere = !pattern.replace(/\/$/, "").includes("/");
  const glob = isAnywhere ? `/**/${pattern}` : posix.resolve(workdir.replace(/[^\w/.-]/g, "\\$&"), pattern);
  const whole = glob.replace(/\/$/, "");
  return picomatch([whole, `${whole}/**`], { dot: true })(path);
}

/** `*` is any text. No regular expression, since the text is the model's and may be megabytes long. */
export function fits(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** A profile cannot check rules and hooks against the tools of a user's plugins or of its servers. A loaded agent can. */
export function namesKnownNow({ tools, profile }: Agent): [tools: string[], servers: string[]] {
  return [tools.map(({ name }) => name), (profile.mcp_servers ?? []).map(({ name }) => name)];
}
