// Both tools sort what they find, so that a replay sees the same result on another file system.
import { expand } from "brace-expansion";
import * as z from "zod";
import { quote } from "../../../sandbox/quote.ts";
import { defineTool, shellText } from "../tool.ts";
import type { Agent, Hooks, ToolResult } from "../types.ts";
import { pathText, runScript } from "../workspace.ts";

const MAX_PATHS = 100;
const MAX_MATCHES = 250;
const MAX_LINE_BYTES = 500;
const TRAITS = { concurrent: true, returns: "{ lines: string[]; hasMore: boolean }" };

const pattern = shellText.min(1).max(4_096);
const globSchema = z.object({
  pattern: pattern.describe("Such as src/**/*.{ts,tsx}. One with no slash matches a name at any depth."),
  path: pathText.optional().describe("The folder to look in. Default: the work directory."),
});
const grepSchema = z.object({
  pattern: pattern.describe("A Perl-style regular expression."),
  path: pathText.optional().describe("A file or folder. Default: the work directory."),
  include: pattern.optional().describe("Only files with such a name, as in *.{c,h}."),
});

export function search(agent: Agent): Hooks {
  const glob = defineTool(
    "glob",
    `Lists the files whose paths match a pattern: at most ${MAX_PATHS}.`,
    globSchema,
    async ({ pattern, path }) => {
      const patterns = alternatives(pattern).map((it) => (it.includes("/") ? it : `**/${it}`));
      // An unquoted variable is globbed and never evaluated.
      const script = `
        ${path ? `cd -- ${quote(path)} || exit` : ""}
        shopt -s globstar dotglob nullglob; IFS=; from=${quote(path?.replace(/\/*$/, "/") ?? "")}
        for pattern in ${quote(...patterns)}; do
          [[ $pattern == /* ]] && prefix= || prefix=$from
          for file in $pattern; do [[ -f $file && /$file != */.git/* ]] && printf '%s\\n' "$prefix$file"; done
        done | LC_ALL=C sort -u | head -n ${MAX_PATHS + 1}`;
      return listed(await runScript(agent, script), MAX_PATHS);
    },
    TRAITS,
  );

  const grep = defineTool(
    "grep",
    `Searches text files, and gives path:line:text for at most ${MAX_MATCHES} matches.`,
    grepSchema,
    async ({ pattern, path = ".", include }) => {
      const names = include ? alternatives(include).map((it) => `--include=${it.replace(/^.*\//, "")}`) : [];
      const script = `
        pattern=${quote(pattern)} path=${quote(path)}
        [[ -e $path ]] || { echo "there is nothing at $path."; exit 1; }
        grep -P -e "$pattern" /dev/null; (($? == 1)) || exit 1
        LC_ALL=C.UTF-8 grep -rnHIsP -D skip ${quote("--exclude-dir=.git", ...names)} -e "$pattern" -- "$path" |
          cut -b 1-${MAX_LINE_BYTES} | LC_ALL=C sort -t : -k 1,1 -k 2,2n | head -n ${MAX_MATCHES + 1}`;
      return listed(await runScript(agent, script), MAX_MATCHES);
    },
    TRAITS,
  );
  return { tools: [glob, grep] };
}

function alternatives(pattern: string): string[] {
  return expand(pattern, { max: 100 });
}

function listed(output: Buffer, max: number): ToolResult {
  const found = output.toString().split("\n").slice(0, -1);
  const lines = found.slice(0, max).map((line) => line.replace(/^\.\//, ""));
  const hasMore = found.length > max;
  const footer = hasMore ? [`[There are more than ${max}. Narrow the search.]`] : [];
  return { text: [...lines, ...footer].join("\n") || "(nothing found)", value: { lines, hasMore } };
}
