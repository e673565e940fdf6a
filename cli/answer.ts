import type { Answer, Section } from "../analysis/answer.ts";
import { inert } from "../support/inert.ts";
import { print, printJson } from "./print.ts";
import { table } from "./table.ts";

export interface FormatFlags {
  json?: boolean;
  markdown?: boolean;
}

/** `figures` is what `--json` prints, after the headline. */
export function printAnswer(answer: Answer, figures: object, { json, markdown }: FormatFlags): void {
  if (json) printJson({ headline: answer.headline.join("\n"), ...figures });
  else print(markdown ? asMarkdown(answer) : asText(answer));
}

export function asText({ headline, sections, notes }: Answer): string {
  const lines = (texts: string[], indent = ""): string[] => texts.map((it) => indent + it.replace(/[\n\t]/g, " "));
  const section = ({ title, table: [headings, ...rows] = [], items = [], rightFrom = Infinity }: Section): string[] => [
    ...lines(title ? [`${title}:`] : []),
    ...(headings
      ? [
          table(
            headings.map((heading, index) => ({
              heading: String(heading),
              align: index < rightFrom ? "left" : "right",
            })),
            rows,
          ),
        ]
      : []),
    ...lines(items, "  "),
  ];
  return paragraphs([lines(headline), ...sections.map(section), lines(notes)]);
}

export function asMarkdown({ headline, sections, notes }: Answer): string {
  const row = (cells: (string | string[])[]): string =>
    `| ${cells.map((cell) => [cell].flat().map(escaped).join("<br>")).join(" | ")} |`;
  const list = (items: string[]): string[] => items.map((item) => `- ${escaped(item)}`);
  const section = ({ title, table: [headings, ...rows] = [], items = [] }: Section): string[][] => [
    title ? [`### ${escaped(title)}`] : [],
    headings ? [row(headings), `|${" --- |".repeat(headings.length)}`, ...rows.map(row)] : [],
    list(items),
  ];
  const ending = notes.length > 0 ? [["### Notes"], list(notes)] : [];
  return paragraphs([...headline.map((line) => [escaped(line)]), ...sections.flatMap(section), ...ending]);
}

function paragraphs(blocks: string[][]): string {
  return blocks.flatMap((lines) => lines.join("\n") || []).join("\n\n");
}

/** GitHub makes links of addresses and mentions even when they are escaped, so a word joiner breaks those up. */
function escaped(text: string): string {
  return inert(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>|&~$#]|^[-+]|(?<=^\d+)[.)](?= )/g, "\\$&")
    .replace(/(?<!\w)@|:(?=\/\/)|\bwww(?=\.)/gi, "$&&#8288;");
}
