// One bar for each reply: its context, its cost or its latency.
import { contextOf } from "../../../results/tokens.ts";
import type { Chart } from "../../figures/figure.ts";
import { chartConfig } from "../../theme.ts";
import type { Drop } from "../../trajectory/marks.ts";
import type { Mark } from "../../trajectory/types.ts";
import { replyWords } from "./usage-wording.ts";

const BAR_PX = { least: 4, most: 44 };
const KINDS = ["Read from cache", "Written to cache", "Not cached", "Main conversation", "Side call"];
const SHAPES = { compaction: "triangle-down", "cache break": "diamond" };

const CAPITALISED = "upper(slice(datum.label, 0, 1)) + slice(datum.label, 1)";

const seconds = ({ latency_ms }: Mark): number | null => (latency_ms == null ? null : latency_ms / 1000);

export const MEASURES = {
  context: { label: "Context", of: contextOf, format: "~s" },
  cost: { label: "Cost", of: ({ cost }: Mark) => (cost == null ? null : Number(cost)), format: "~f" },
  latency: { label: "Latency", of: seconds, format: "~f" },
};
export type Measure = keyof typeof MEASURES;

export interface Scale {
  title: string;
  peak: number;
}

export function scaleOf(marks: Mark[], measure: Measure): Scale {
  const currency = marks.find((mark) => mark.currency)?.currency;
  const title = { context: "Tokens in", cost: `Cost (${currency})`, latency: "Seconds" }[measure];
  return { title, peak: marks.reduce((most, mark) => Math.max(most, MEASURES[measure].of(mark) ?? 0), 0) };
}

/** With `beside`, the scale of the chart next to it, bars of one height stand for one amount in both. */
export function courseChart(
  marks: Mark[],
  drops: Drop[],
  measure: Measure,
  note: string | undefined,
  beside?: Scale,
): Chart {
  const { of, format } = MEASURES[measure];
  const known = marks.filter((mark) => of(mark) !== null);
  const { title, peak } = scaleOf(marks, measure);
  const top = Math.max(peak, beside?.title === title ? beside.peak : 0);
  return ({ theme, width }) => {
    const size = Math.ceil(known.length / (width / BAR_PX.least));
    const groups = grouped(known, size, of, drops);
    const bars = groups.flatMap(({ mark }) => {
      const shared = { bar: mark.step, step: mark.step, tip: `Step ${mark.step}: ${replyWords(mark)}` };
      return partsOf(mark, measure).flatMap((value, order) =>
        value ? { ...shared, kind: KINDS[order], order, value } : [],
      );
    });
    const points = groups.flatMap(({ mark, drop }) =>
      drop
        ? { drop: drop.kind, step: drop.step, bar: mark.step, value: of(mark), tip: `Step ${drop.step}: ${drop.kind}` }
        : [],
    );
    // Each kind of token has its colour in the chart of the bill.
    const [blue, , green = blue, pink = blue, sky = blue] = theme.series;
    const isUsed = (_: string, order: number): boolean => bars.some((bar) => bar.order === order);
    const colours = { domain: KINDS.filter(isUsed), range: [green, pink, blue, sky, theme.muted].filter(isUsed) };
    const drawn = [...new Set(points.map(({ drop }) => drop))].sort();
    const shapes = { domain: drawn, range: drawn.map((kind) => SHAPES[kind]) };
    const legend = { orient: "bottom", offset: 10, columns: width < 500 ? 1 : 2 } as const;
    return {
      config: chartConfig(theme),
      ...(note && { title: note }),
      width: Math.min(width - 90, Math.max(groups.length * BAR_PX.most, 160)),
      height: 100,
      encoding: {
        x: {
          field: "bar",
          type: "ordinal",
          scale: { domain: groups.map(({ mark }) => mark.step), paddingInner: 0.2 },
          title: size > 1 ? `Step (the tallest of each ${size} replies)` : "Step",
          axis: { titlePadding: 4, labelAngle: 0, labelOverlap: "greedy", labelSeparation: 24 },
        },
        y: {
          field: "value",
          type: "quantitative",
          scale: { domain: [0, top], nice: 3 },
          axis: { title, tickCount: 3, labelExpr: `format(datum.value, "${format}")` },
        },
        tooltip: { field: "tip" },
      },
      layer: [
        {
          data: { values: bars },
          mark: { type: "bar", cursor: "pointer" },
          encoding: { order: { field: "order" }, color: { field: "kind", scale: colours, legend } },
        },
        {
          data: { values: points },
          mark: { type: "point", filled: true, opacity: 1, size: 60, yOffset: -8, color: theme.ink, cursor: "pointer" },
          encoding:
            points.length > 0
              ? { shape: { field: "drop", scale: shapes, legend: { ...legend, columns: 1, labelExpr: CAPITALISED } } }
              : {},
        },
      ],
    };
  };
}

/** Past one bar for each reply, the tallest stands for its neighbours, and carries a drop of theirs, a compaction first. */
function grouped(
  marks: Mark[],
  size: number,
  of: (mark: Mark) => number | null,
  drops: Drop[],
): { mark: Mark; drop: Drop | undefined }[] {
  const dropAt = new Map(drops.map((drop) => [drop.step, drop]));
  return Array.from({ length: Math.ceil(marks.length / size) }, (_, index) => {
    const group = marks.slice(index * size, (index + 1) * size);
    const mark = group.reduce((most, it) => ((of(it) ?? 0) > (of(most) ?? 0) ? it : most));
    const own = group.flatMap(({ step }) => dropAt.get(step) ?? []);
    return { mark, drop: own.find(({ kind }) => kind === "compaction") ?? own[0] };
  });
}

/** In the order of `KINDS`. */
function partsOf(mark: Mark, measure: Measure): (number | null | undefined)[] {
  const value = MEASURES[measure].of(mark);
  if (mark.side !== undefined) return [0, 0, 0, 0, value];
  const { cache_read_tokens: read, cache_write_tokens: written, input_tokens } = mark;
  return measure === "context" && read != null ? [read, written, input_tokens] : [0, 0, 0, value];
}
