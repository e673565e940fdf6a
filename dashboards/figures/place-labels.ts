// Vega's label transform needs a canvas, which the command line does not have.
import { LABEL_SIZE } from "../theme.ts";
import type { Measure } from "./text.ts";

export interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

interface Label extends Point {
  text: string;
  /** A line from its point, when it could not stand next to it. */
  leader?: (Point & { x2: number; y2: number }) | undefined;
}

type Box = Point & Size;

const MARK = 18;
const REACHES = [0, 16, 34, 56];
/** Up and to the left comes first, since nothing lies beyond a front. */
const SIDES = [
  [-1, -1],
  [-1, 0],
  [0, -1],
  [1, -1],
  [1, 0],
  [1, 1],
  [-1, 1],
  [0, 1],
] as const;

/**
 * Moves the centre of each label off its point, clear of all `points`, other labels and the plot's edges, and of the
 * `lines` if it can. Earlier labels choose first, and one that finds no room is left out.
 */
export function placeLabels(wanted: Label[], points: Point[], lines: Point[][], plot: Size, measure: Measure): Label[] {
  const taken: Box[] = points.map((point) => ({ ...point, width: MARK, height: MARK }));
  const dots = lines.flatMap((line) => line.slice(1).flatMap((to, index) => dotsBetween(line[index] ?? to, to)));
  const overlap = (a: Box, b: Box): boolean =>
    Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
  const isInside = ({ x, y, width, height }: Box): boolean =>
    x >= width / 2 && x + width / 2 <= plot.width && y >= 0 && y + height / 2 <= plot.height;
  return wanted.flatMap(({ x, y, text }) => {
    const [width, height] = [measure(text) + 4, LABEL_SIZE + 3];
    const places = REACHES.flatMap((reach) =>
      SIDES.map(([right, down]) => {
        const gap = MARK / 2 + 0.5 + reach;
        const [x2, y2] = [x + right * (down ? gap - 4 : gap), y + down * gap];
        const leader = reach > 0 ? { x, y, x2, y2 } : undefined;
        return { x: x2 + (right * width) / 2, y: y2 + (down * height) / 2, width, height, leader };
      }),
    );
    const free = places.filter((box) => isInside(box) && !taken.some((other) => overlap(box, other)));
    // Next to another point, it could be taken to name that one.
    const strangers = points
      .filter((it) => it.x !== x || it.y !== y)
      .map((it) => ({ ...it, width: 2.5 * MARK, height: 2 * MARK }));
    const clearOf = (others: Box[]): (typeof free)[number] | undefined =>
      free.find((box) => !others.some((other) => overlap(box, other)));
    const place = clearOf([...strangers, ...dots]) ?? clearOf(dots) ?? free[0];
    if (!place) return [];
    taken.push(place);
    return { x: place.x, y: place.y, text, leader: place.leader };
  });
}

function dotsBetween(from: Point, to: Point): Box[] {
  const length = Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / 6) || 1;
  return Array.from({ length: length + 1 }, (_, dot) => ({
    x: from.x + ((to.x - from.x) * dot) / length,
    y: from.y + ((to.y - from.y) * dot) / length,
    width: 2,
    height: 2,
  }));
}
