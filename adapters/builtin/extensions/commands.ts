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

/** One command in each of the ways that it can be named: as written, by its program's name, and inside its wrappers. */
export type Spellings = string[];

/** Undefined when the script is not valid bash, so that what it would run is not known. */
export function commandsIn(script: string, nesting = 0): Spellings[] | undefined {
  const found: Spellings[] = [];
  let isKnown = nesting <= MAX_NESTING;
  const pending: SyntaxNode[] = isKnown ? [parse(script)] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ("errors" in node && node.errors?.length) isKnown = false;
    forEachChild(node, (child) => void pending.push(child));
    if (node.type !== "Command" || !node.name) continue;

    const spellings: Spellings = [];
    let words = [node.name, ...node.args].map((word) => (word.type === "Word" ? word.value : word.text));
    for (let depth = 0; words.length > 0; depth++) {
      if (depth > MAX_NESTING) return undefined;
      const [path = "", ...args] = words;
      const program = posix.basename(path);
      spellings.push(words.join(" "), [program, ...args].join(" "));
      const inner = scriptOf(program, args);
      const within = inner === undefined ? [] : commandsIn(inner, nesting + 1);
      if (!within) return undefined;
      for (const command of within) found.push(command);
      words = wrappedBy(program, args);
    }
    found.push(spellings);
  }
  return isKnown ? found : undefined;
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
