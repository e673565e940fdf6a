import type { Counts } from "../../analysis/cells.ts";
import { counted } from "../../analysis/formats.ts";
import { gradedIn, rateOf } from "../../analysis/pass-rate.ts";
import type { ShownCell } from "../shown-cells.ts";
import { countsInWords, type TaskRow } from "../task-rows.ts";
import { shadeOf } from "../theme.ts";
import { type Chart, type Figure, finished, literal, NOTHING_GRADED, named, seriesChannel, TIP } from "./figure.ts";
import { fittedApart, widest } from "./text.ts";

/** More would be too thin to see, and slow to draw. */
const [MOST_TASKS, MOST_BOXES] = [500, 12_000];
const KEY = ["None passed", "Half passed", "All passed", "Only errors"];

/** The whole matrix as one picture: a row for each cell and a column for each task. */
export function taskMatrix(cells: ShownCell[], all: TaskRow[]): Figure {
  const about = { name: "tasks", heading: "All tasks at a glance" };
  if (!all.some(({ rate }) => rate !== null)) return { ...about, caption: NOTHING_GRADED, charts: [] };
  const count = Math.min(all.length, MOST_TASKS, Math.ceil(MOST_BOXES / cells.length));
  const tasks = Array.from({ length: count }, (_, at) => all[Math.floor((at * all.length) / count)]).flatMap(
    (it) => it ?? [],
  );
  const extent =
    count < all.length ? `${count} of ${counted(all.length, "task")}, evenly spaced` : counted(count, "task");
  const hasRepeats = tasks.some(({ results }) => results.some((it) => it && gradedIn(it) > 1));

  const chart: Chart = (canvas) => {
    const { theme, measure } = canvas;
    const fullNames = cells.map(({ label }) => label);
    const names = fittedApart(fullNames, Math.min(360, canvas.width * 0.48), measure);
    const left = widest(names, measure) + 12;
    const step = Math.min(40, (canvas.width - left - 12) / count);
    const height = cells.length > 20 ? 15 : 24;
    const gap = step >= 6 ? 1 : 0;
    const values = tasks.flatMap(({ task, results }, column) =>
      results.flatMap((counts, row) => {
        if (!counts || !hasEnded(counts)) return [];
        const fill = gradedIn(counts) > 0 ? shadeOf(rateOf(counts), theme).fill : theme.series[1];
        const tip = `${task}\n${fullNames[row]}\n${countsInWords(counts)}`;
        return { x: (column + 0.5) * step, y: (row + 0.5) * height, fill, tip, link: { task } };
      }),
    );
    // Blank paper is too like the palest shade.
    const unrun = tasks.flatMap(({ results }, column) =>
      results.flatMap((counts, row) => (hasEnded(counts) ? [] : { x: (column + 0.5) * step, y: (row + 0.5) * height })),
    );
    const heads =
      step >= 15
        ? fittedApart(
            tasks.map(({ task }) => task),
            200,
            measure,
          )
        : [];
    const foot = cells.length * height + 8;
    const at = { x: literal("x"), y: literal("y") };
    const text = (texts: object[], mark: object): object => ({
      data: { values: texts },
      mark: { type: "text", ...mark },
      encoding: { ...at, text: { field: "text" } },
    });
    const shades = [...[0, 0.5, 1].map((share) => shadeOf(share, theme).fill), theme.series[1] ?? theme.alert];
    const isUsed = [true, hasRepeats, true, values.some(({ fill }) => fill === shades[3])];
    const [key, colors] = [KEY.filter((_, at) => isUsed[at]), shades.filter((_, at) => isUsed[at])];
    const layer = [
      {
        data: { values },
        mark: { type: "rect", width: step - gap + (gap ? 0 : 0.3), height: height - 1, aria: false },
        encoding: { ...at, fill: literal("fill", "nominal"), tooltip: TIP.tooltip },
      },
      {
        data: { values: unrun },
        mark: { type: "circle", size: Math.min(9, step), color: theme.muted, aria: false },
        encoding: at,
      },
      {
        data: { values: [] },
        mark: "square",
        encoding: { color: seriesChannel(key, colors, canvas, canvas.width - left) },
      },
      text(
        names.map((text, row) => ({ text, x: -left, y: (row + 0.5) * height })),
        { align: "left" },
      ),
      text(
        heads.map((text, column) => ({ text, x: (column + 0.5) * step, y: foot })),
        { angle: 270, align: "right" },
      ),
      text(heads.length > 0 ? [] : [{ text: `${extent}, the easiest first`, x: step * count, y: foot }], {
        align: "right",
        baseline: "top",
      }),
    ];
    const spec = { width: step * count, height: cells.length * height, ...named(key), layer };
    return finished(spec, cells, canvas, unrun.length > 0 ? "A dot is a task that the cell has not run." : "");
  };
  const caption = "The share of repeats that passed, with the best cell at the top and the easiest task on the left.";
  return { ...about, caption, charts: [chart] };
}

function hasEnded(counts: Counts | undefined): boolean {
  return !!counts && gradedIn(counts) + counts.errors > 0;
}
