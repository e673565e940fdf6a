// npx tsx bench/forecast.ts TRIALS.csv
// How often a forecast's range holds what real trials then took. The file has a row per trial, no quoted fields, and
// the columns submission, task, input_tokens, output_tokens, agent_started_at and agent_ended_at.
import { hash } from "node:crypto";
import { predictTotal } from "../analysis/forecast/estimate.ts";
import { mean, sum } from "../analysis/stats/moments.ts";
import { groupBy } from "../support/group.ts";
import { readTextFile } from "../support/text-file.ts";

const DRAWS = 200;
const PILOTS = [3, 5, 10, 20, 80, 160];

const [header = [], ...lines] = readTextFile(process.argv[2] ?? "")
  .trim()
  .split(/\r?\n/)
  .map((line) => line.split(","));
type Field = (name: string) => string;
type Trial = { id: number; task: string; value: number };

const MEASURES = {
  cost: (field: Field) => Number(field("input_tokens")) + 5 * Number(field("output_tokens")),
  time: (field: Field) => Date.parse(field("agent_ended_at")) - Date.parse(field("agent_started_at")),
};

/** As a run takes them: every task once, then every task again. */
function inRunOrder(cell: Trial[], draw: number): Trial[] {
  const drawn = (key: unknown): number => hash("sha256", `${draw} ${key}`, "buffer").readUInt32BE() / 2 ** 32;
  return groupBy(cell, ({ task }) => [task])
    .flatMap((repeats) =>
      repeats
        .map((trial) => ({ trial, place: drawn(trial.id) }))
        .sort((a, b) => a.place - b.place)
        .map(({ trial }, repeat) => ({ trial, place: repeat + drawn(`${trial.task} ${repeat}`) })),
    )
    .sort((a, b) => a.place - b.place)
    .map(({ trial }) => trial);
}

const byTask = (some: Trial[]): [string, number[]][] =>
  groupBy(some, ({ task }) => [task]).map((group) => [group[0].task, group.map(({ value }) => value)]);

function outcomeOf(order: Trial[], pilot: number): { held: boolean; width: number } {
  const rest = order.slice(pilot);
  const pending = new Map(byTask(rest).map(([task, values]) => [task, values.length]));
  const { estimate, range } = predictTotal(new Map(byTask(order.slice(0, pilot))), pending);
  const { low = NaN, high = NaN } = range ?? {};
  const actual = sum(rest.map(({ value }) => value));
  return { held: low <= actual && actual <= high, width: high / estimate };
}

process.stdout.write(`The share of ranges that held, and the median high end, after ${PILOTS.join(", ")} trials\n`);
for (const [name, measure] of Object.entries(MEASURES)) {
  const trials = lines.map((fields, id) => {
    const field: Field = (column) => fields[header.indexOf(column)] ?? "";
    return { id, cell: field("submission"), task: field("task"), value: measure(field) };
  });
  const measured = trials.filter(({ value }) => value > 0);
  for (const cell of groupBy(measured, (it) => [it.cell]).filter((it) => it.length > 200)) {
    const orders = Array.from({ length: DRAWS }, (_, draw) => inRunOrder(cell, draw));
    const figures = PILOTS.map((pilot) => {
      const outcomes = orders.map((order) => outcomeOf(order, pilot));
      const width = outcomes.map((it) => it.width).sort((a, b) => a - b)[DRAWS / 2];
      return `${(100 * mean(outcomes.map((it) => Number(it.held)))).toFixed(0).padStart(3)}% ×${width?.toFixed(1)}`;
    });
    process.stdout.write(`${name}  ${figures.join("  ")}  ${cell[0].cell}\n`);
  }
}
