import type { Gate } from "../analysis/gate/gate.ts";
import { checkSentence, detailLines } from "../analysis/gate/wording.ts";
import { markedLabel } from "../analysis/wording.ts";
import { inert } from "../support/inert.ts";

/** Inconclusive is an error, not a skip: a report must not show green where the exit code does not. */
const ELEMENTS = { pass: "system-out", fail: "failure", inconclusive: "error" };

/** A suite for each cell of the candidate, and a case for each check. */
export function junitOf({ pairs, margin }: Gate): string {
  const suites = pairs.flatMap((pair) => {
    const name = xml(`${markedLabel(pair.candidate)} against ${markedLabel(pair.baseline)}`);
    const cases = pair.checks.flatMap((check) => {
      const [element, sentence] = [ELEMENTS[check.verdict], checkSentence(check, pair, margin)];
      const attributes = check.verdict === "pass" ? "" : ` type="${check.verdict}" message="${xml(sentence)}"`;
      const text = [sentence, ...(check.name === "pass rate" ? detailLines(pair) : [])].map(xml).join("\n");
      return [
        `    <testcase classname="${name}" name="${check.name}">`,
        `      <${element}${attributes}>${text}</${element}>`,
        "    </testcase>",
      ];
    });
    return [`  <testsuite name="${name}" ${totals([pair])}>`, ...cases, "  </testsuite>"];
  });
  const root = [`<testsuites name="harnessgrid gate" ${totals(pairs)}>`, ...suites, "</testsuites>"];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.join("\n")}\n`;
}

function totals(pairs: Gate["pairs"]): string {
  const checks = pairs.flatMap((pair) => pair.checks);
  const count = (verdict: string): number => checks.filter((check) => check.verdict === verdict).length;
  return `tests="${checks.length}" failures="${count("fail")}" errors="${count("inconclusive")}"`;
}

function xml(text: string): string {
  return inert(text)
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
