import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const PAGES = [
  "README.md",
  ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name)),
].filter((it) => it.endsWith(".md"));

const FENCE = /^```(\w*)\n(.*?)^```/gms;

export const proseOf = (page) => readFileSync(page, "utf8").replace(FENCE, "");

/** A page's code blocks, in order. One whose first line is a comment that starts with a file's name is that file. */
export const blocksOf = (page) =>
  [...readFileSync(page, "utf8").matchAll(FENCE)].map(([, language, text]) => ({
    language,
    text,
    file: /^(?:#|\/\/) ([\w-]+\.\w+)/.exec(text)?.[1],
  }));

/** The commands of a block, without their comments. */
export function commandsIn({ language, text }) {
  const lines = text.replaceAll("\\\n", "").split("\n");
  const typed = { sh: lines, console: lines.filter((it) => it.startsWith("$ ")).map((it) => it.slice(2)) };
  return (typed[language] ?? []).map((it) => it.replace(/(^|\s+)# .*/, "").trim()).filter(Boolean);
}

export const isOurs = (command) => command.startsWith("harnessgrid ");

/** What the shell would hand to `harnessgrid`. */
export const argumentsOf = (command) =>
  [...command.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map(([, ...forms]) => forms.join("")).slice(1);
