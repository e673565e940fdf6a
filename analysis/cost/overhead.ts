// How much of a request is the harness's own system prompt and tool definitions.
import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { conversationOf, readExchanges } from "../../gateway/recorded.ts";
import type { Database } from "../../results/database.ts";
import { attemptPath } from "../../results/run-folder.ts";
import { placesOf } from "../../results/stored/open.ts";
import { CONTEXT_SQL } from "../../results/tokens.ts";
import { InputError } from "../../support/errors.ts";
import { CELL, type CellName, GRADED, nameOf } from "../cells.ts";
import { mean, sum } from "../stats/moments.ts";

/** A harness sends nearly the same prompt and tools in every trial, so a few trials tell. */
const SAMPLES = 5;

/** Tokens of the mean request in a main conversation of a cell's graded trials. */
export interface Overhead extends CellName {
  /** As the provider counted it, cached or not. */
  request_tokens: number;
  /** These two are estimates, since a provider counts only whole requests. */
  prompt_tokens: number;
  tool_tokens: number;
}

interface Opening {
  trial: string;
  attempt: number;
  request: number;
  tokens: number;
}

/** One for each cell that has recorded requests. Load the attempts first. */
export async function readOverheads(database: Database): Promise<Overhead[]> {
  const rows = await database.rows<CellName & { request_tokens: number; openings: Opening[] }>(`
    WITH main AS (
      SELECT run, trial, attempt, request, ${CONTEXT_SQL} AS tokens
      FROM requests WHERE side IS NOT TRUE AND tokens > 0
    ), tried AS (
      SELECT run, trial, attempt, sum(tokens) AS total, count(*) AS sent,
        arg_min({trial: trial, attempt: attempt, request: request, tokens: tokens}, request) AS opening
      FROM main GROUP BY ALL
    )
    SELECT ${CELL}, sum(total) / sum(sent) AS request_tokens, arg_min(opening, md5(trial), ${SAMPLES}) AS openings
    FROM tried JOIN trials USING (run, trial, attempt) WHERE ${GRADED} GROUP BY ALL`);
  return rows.flatMap(({ request_tokens, openings, ...cell }) => {
    const folders = database.folders.filter(({ run }) => run === cell.run);
    const parts = openings.flatMap((opening) => folders.flatMap(({ dir }) => partsOf(dir, opening) ?? []));
    if (parts.length === 0) return [];
    const [prompt, tools] = [mean(parts.map((it) => it.prompt)), mean(parts.map((it) => it.tools))];
    // Later requests can be smaller than the first, when a harness drops tools.
    const fit = Math.min(1, request_tokens / (prompt + tools));
    return { ...nameOf(cell), request_tokens, prompt_tokens: prompt * fit, tool_tokens: tools * fit };
  });
}

/** Divides the tokens of a trial's first request, which holds little else, by the bytes of its parts. */
function partsOf(dir: string, opening: Opening): { prompt: number; tools: number } | undefined {
  const bytes = (texts: string[]): number => sum(texts.map((text) => Buffer.byteLength(text)));
  try {
    const file = join(attemptPath(realpathSync(dir), opening.trial, opening.attempt), "trajectory.jsonl");
    // `view` reads nothing outside its runs, so a link counts as no file.
    const isPlain = (it: string): boolean => statSync(it).isFile() && realpathSync(it) === it;
    if (!placesOf(file).filter(existsSync).every(isPlain)) return undefined;
    for (const { request, received } of readExchanges(file)) {
      if (request !== opening.request) continue;
      const { system, messages, tools } = conversationOf(received);
      const said = (isSystem: boolean): string[] =>
        messages
          .filter(({ role }) => (role === "system") === isSystem)
          .flatMap(({ parts }) => parts.map((part) => ("text" in part ? part.text : "")));
      const prompt = bytes([system, ...said(true)]);
      const definitions = bytes(tools.map((it) => it.name + it.description + JSON.stringify(it.parameters)));
      const perByte = opening.tokens / (prompt + definitions + bytes(said(false)) || 1);
      return { prompt: prompt * perByte, tools: definitions * perByte };
    }
  } catch (error) {
    // A damaged trajectory is reported to whoever opens it.
    if (!(error instanceof InputError)) throw error;
  }
  return undefined;
}
