// A table of shaded boxes, each with its figure written in it.
import { LABEL_SIZE, shadeOf } from "../theme.ts";
import { type Canvas, literal, type Part, TIP } from "./figure.ts";
import { fitted, fittedApart, widest } from "./text.ts";

export interface Box {
  row: number;
  column: number;
  /** From 0 to 1, or null for no shade. */
  share: number | null;
  text: string;
  tip: string;
  link: Record<string, string>;
}

export interface Grid {
  title?: string | undefined;
  rows: string[];
  columns: string[];
  boxes: Box[];
}

const [BOX, LEAST_BOX, GAP] = [132, 22, 12];

/** Column names stand upright when they do not fit side by side. */
export function shadedGrid({ title, rows, columns, boxes }: Grid, canvas: Canvas): Part {
  const { theme, measure } = canvas;
  const room = canvas.width - 10;
  const texts = boxes.map(({ text }) => text);
  const leastWidth = Math.max(LEAST_BOX, widest(texts, measure) + 6);
  const names = fittedApart(
    rows,
    Math.max(96, Math.min(Math.min(360, room * 0.55), room - columns.length * leastWidth - GAP)),
    measure,
  );
  const left = widest(names, measure) + GAP;
  const width = Math.max(
    leastWidth,
    Math.min(Math.max(BOX, widest(columns, measure) + GAP), Math.floor((room - left) / columns.length)),
  );
  const height = rows.length > 20 ? 22 : rows.length > 6 ? 30 : 44;
  const isUpright =
    widest(fittedApart(columns, width - 6, measure), measure) > width - 14 && widest(columns, measure) > width - 6;
  const heads = fittedApart(columns, isUpright ? 220 : width - 6, measure);
  const top = (isUpright ? widest(heads, measure) : LABEL_SIZE) + 8;

  const box = { type: "rect", width: width - 2, height: height - 2, cornerRadius: 2 };
  const centreOf = (row: number, column: number): Part => ({ x: (column + 0.5) * width, y: (row + 0.5) * height });
  const values = boxes.map(({ row, column, share, ...words }) => {
    const { fill, text: ink } = share === null ? { fill: theme.panel, text: theme.muted } : shadeOf(share, theme);
    return { ...words, ...centreOf(row, column), fill, ink };
  });
  const at = { x: literal("x"), y: literal("y") };
  const labels = (texts: Part[], mark: Part): Part => ({
    data: { values: texts },
    mark: { type: "text", ...mark },
    encoding: { ...at, text: { field: "text" }, tooltip: TIP.tooltip },
  });
  return {
    width: width * columns.length,
    height: height * rows.length,
    layer: [
      {
        data: { values: rows.flatMap((_, row) => columns.map((_, column) => centreOf(row, column))) },
        mark: { ...box, fill: theme.panel, opacity: 0.6, aria: false },
        encoding: at,
      },
      {
        data: { values },
        mark: box,
        encoding: { ...at, fill: literal("fill", "nominal"), ...TIP },
      },
      {
        data: { values },
        mark: { type: "text", aria: false },
        encoding: { ...at, text: { field: "text" }, fill: literal("ink", "nominal"), tooltip: TIP.tooltip },
      },
      labels(
        names.map((text, row) => ({ text, tip: rows[row], x: -left, y: (row + 0.5) * height })),
        { align: "left" },
      ),
      labels(
        heads.map((text, column) => ({ text, tip: columns[column], x: (column + 0.5) * width, y: -6 })),
        isUpright ? { angle: 270, align: "left" } : { baseline: "bottom" },
      ),
      labels(title ? [{ text: fitted(title, room * 0.9, measure), tip: title, x: -left, y: -top - 12 }] : [], {
        align: "left",
        fontWeight: 600,
      }),
    ],
  };
}
