// A row per trial, as CSV, JSONL or a JSON array.
import { hash } from "node:crypto";
import { parseCsv, plainHeading as plain, type CsvRow as Row } from "../../support/csv.ts";
import { InputError } from "../../support/errors.ts";
import { suggest } from "../../support/suggest.ts";
import { PASSING_REWARD } from "../reward.ts";
import { unescapeFormula } from "../spreadsheet.ts";
import { UNFINISHED } from "../unfinished.ts";
import { type Cells, COLUMN_NAMES, type ColumnName, readCells } from "./cells.ts";
import { type Found, type Hints, labelledOutcome } from "./found.ts";
import type { Loose } from "./loose.ts";

export function readCsv(text: string, file: string, hints: Hints): Found[] {
  const expected = COLUMN_NAMES.map((name) => hints.columns[name] ?? name);
  const { headings, rows } = parseCsv(text, file, expected);
  const trials = rows.map(({ place, cells }) => ({ place, cells: cells.map(unescapeFormula) }));
  return readRows(headings.map(unescapeFormula), trials, file, hints);
}

export function readObjects(objects: { place: string; value: Loose }[], file: string, hints: Hints): Found[] {
  const headings = new Set<string>();
  for (const { value } of objects) for (const key in value) headings.add(key);
  const keys = [...headings];
  const textOf = (cell: unknown): string => (typeof cell === "object" ? JSON.stringify(cell) : String(cell).trim());
  const rows = objects.map(({ place, value }) => ({ place, cells: keys.map((key) => textOf(value[key] ?? "")) }));
  return readRows(keys, rows, file, hints);
}

function readRows(headings: string[], rows: Row[], file: string, hints: Hints): Found[] {
  if (rows.length === 0) throw new InputError(`${file}: it holds no trial.`);
  const columns = findColumns(headings, file, hints);
  const given = givenCells(hints);
  const seen = new Map<string, { place: string; count: number }>();
  return rows.map(({ place, cells: texts }) => {
    const named = columns.map(([name, index]): [ColumnName, string] => [name, texts[index] ?? ""]);
    const cells = Object.assign(readCells(named, place), given);
    for (const axis of ["task", "model", "harness", "profile"] as const) {
      if (!cells[axis] && columns.some(([name]) => name === axis))
        throw new InputError(`${place}: ${axis}: it is empty.`);
    }
    const { run, trial, model, harness, profile, task, repeat_index } = cells;
    const key = JSON.stringify([run, trial, model, harness, profile, task, repeat_index]);
    const earlier = seen.get(key);
    if (earlier && (trial ?? repeat_index) !== undefined) {
      throw new InputError(
        `${place}: this is the same trial as ${earlier.place}. Give each its own trial or repeat_index.`,
      );
    }
    const count = (earlier?.count ?? 0) + 1;
    seen.set(key, { place, count });
    return {
      format: "table",
      id: hash("sha256", `${key} ${count}`).slice(0, 24),
      place,
      batch: run,
      isUnfinished: cells.status === UNFINISHED,
      fields: fieldsOf(cells, place),
    };
  });
}

function findColumns(headings: string[], file: string, { columns, values }: Hints): [ColumnName, number][] {
  const taken = Object.values(columns).map(plain);
  const found = COLUMN_NAMES.flatMap((name): [ColumnName, number][] => {
    const mapped = columns[name];
    if (name in values || (mapped === undefined && taken.includes(plain(name)))) return [];
    const [index, another] = headings.flatMap((it, at) => (plain(it) === plain(mapped ?? name) ? [at] : []));
    if (another !== undefined) throw new InputError(`${file}: two columns are named "${mapped ?? name}". Rename one.`);
    if (index === undefined && mapped !== undefined) {
      throw new InputError(`${file}: no column is named "${mapped}". ${suggest(mapped, headings)}`);
    }
    return index === undefined ? [] : [[name, index]];
  });
  for (const needed of [["task"], ["status", "reward"]]) {
    if (needed.some((name) => name in values || found.some(([it]) => it === name))) continue;
    throw new InputError(
      `${file}: no column is named ${needed.join(" or ")}. Say which it is with --column ${needed[0]}=HEADING. Its headings: ${headings.join(", ").slice(0, 500)}.`,
    );
  }
  return found;
}

export function givenCells({ values }: Hints): Cells {
  return readCells(Object.entries(values) as [ColumnName, string][], "--set");
}

export function fieldsOf(cells: Cells, place: string): Found["fields"] {
  const { run: _run, trial: _trial, status, reward = null, label = null, detail = null, cost, ...rest } = cells;
  const currency = cells.currency ?? cost?.currency;
  if (cost && !currency && cost.amount !== "0") {
    throw new InputError(`${place}: the cost has no currency. Add a currency column, or --set currency=USD.`);
  }
  if (cost?.currency && cost.currency !== currency) {
    throw new InputError(`${place}: the cost is in ${cost.currency}, and the currency says ${currency}.`);
  }
  if (!status && reward !== null && reward > PASSING_REWARD) {
    throw new InputError(
      `${place}: reward: ${reward} is above 1, so it does not say whether the trial passed. Scale the rewards to 0–1, or add a status column.`,
    );
  }
  const byReward = reward === null ? null : reward >= PASSING_REWARD;
  const isPass = status ? (status === "error" || status === UNFINISHED ? null : status === "passed") : byReward;
  const outcome = labelledOutcome(isPass, reward, label, detail);
  // A spread that is followed by new keys would take a tenth of the whole import.
  return Object.assign(rest, outcome, { task: cells.task ?? "", cost: cost?.amount, currency });
}
