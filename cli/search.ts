import { type Hit, type SearchField, search } from "../analysis/search.ts";
import { refuseRunFirst } from "./operands.ts";
import { print, printJson, printNote } from "./print.ts";

export interface SearchFlags {
  regex?: boolean;
  in?: SearchField[];
  limit?: number;
  json?: boolean;
}

export async function printMatches(text: string, runs: string[], flags: SearchFlags): Promise<void> {
  refuseRunFirst(text, runs, 'search "TEXT"');
  const hits: Hit[] = [];
  let count = 0;
  for await (const hit of search(runs, { text, isRegex: flags.regex, fields: flags.in })) {
    const place = `${runs.length > 1 ? `${hit.run} ` : ""}${hit.trial} step ${hit.step} ${hit.field}`;
    if (flags.json) hits.push(hit);
    else print(`${place}: ${(hit.before + hit.match + hit.after).replace(/\s+/g, " ")}`);
    if (++count === flags.limit || process.stdout.destroyed) break;
  }
  if (flags.json) printJson(hits);
  else if (count === 0) printNote("No transcript holds it.");
}
