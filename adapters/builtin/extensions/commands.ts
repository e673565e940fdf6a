// The simple commands in a bash script, for rules to be matched against.
import { posix } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";

/** Programs that run their arguments, each with those of its options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    ...{ sudo: /^-[ugCDhp]$/, env: /^-[uC]$/, timeout: /^-[sk]$/, nice: /^-n$/, xargs: /^-[IadELnPs]$/ },
    ...{ time: /^-[fo]$/, stdbuf: /^-[ioe]$/, exec: /^-a$/, nohup: /$^/, setsid: /$^/, command: /$^/, builtin: /$^/ },
  }),
);
const SHELLS = ["bash", "sh", "dash", "zsh"];
const MAX_NESTING = 16;
const MAX_OPEN_BRACKETS = 256;
const MAX_CHARACTERS = 2 ** 20;

/** One command in each of the ways that it can be named: as written, by its program's name, and inside its wrappers. */
export type Spellings = string[];

/** Undefined when the script is not valid bash or is beyond those limits, so that what it would run is not known. */
export function commandsIn(script: string, nesting = 0): Spellings[] | undefined {
  const found: Spellings[] = [];
  if (script.length > MAX_CHARACTERS || hasRunawayNesting(script)) return undefined;
  const pending: [SyntaxNode, number][] = [[parse(script), nesting]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, level] = next;
    if (level > MAX_NESTING || ("errors" in node && node.errors?.length)) return undefined;
    forEachChild(node, (child) => void pending.push([child, level + (child.type === "Script" ? 1 : 0)]));
    if (node.type !== "Command" || !node.name) continue;

    const spellings: Spellings = [];
    let words = [node.name, ...node.args].map((word) => (word.type === "Word" ? word.value : word.text));
    for (let depth = 0; words.length > 0; depth++) {
      if (depth > MAX_NESTING) return undefined;
      const [path = "", ...args] = words;
      const program = posix.basename(path);
      spellings.push(words.join(" "), [program, ...args].join(" "));
      const inner = scriptOf(program, args);
      const within = inner === undefined ? [] : commandsIn(inner, level + 1);
      if (!within) return undefined;
      for (const command of within) found.push(command);
      words = wrappedBy(program, args);
    }
    found.push(spellings);
  }
  return found;
}

/** The parser takes seconds over a model that has repeated `$(` until its output ran out. */
function hasRunawayNesting(script: string): boolean {
  let open = 0;
  for (const [bracket] of script.matchAll(/\$[({]|[)}]/g)) {
    open = Math.max(0, open + (bracket.length === 2 ? 1 : -1));
    if (open > MAX_OPEN_BRACKETS) return true;
  }
  return false;
}

function scriptOf(program: string, args: string[]): string | undefined {
  if (program === "eval") return args.join(" ");
  const flag = SHELLS.includes(program) ? args.findIndex((arg) => /^-[a-z]+$/.test(arg) && arg.includes("c")) : -1;
  return flag < 0 ? undefined : args[flag + 1];
}

function wrappedBy(program: string, args: string[]): string[] {
  const takesValue = WRAPPERS.get(program);
  // `command -v rm` only looks the name up.
  if (!takesValue || (program === "command" && /^-[vV]$/.test(args[0] ?? ""))) return [];
  let at = 0;
  while (/^(-|\w+=)/.test(args[at] ?? "")) at += takesValue.test(args[at] ?? "") ? 2 : 1;
  return args.slice(program === "timeout" ? at + 1 : at);
}
