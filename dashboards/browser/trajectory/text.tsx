// The only way that text from a task, a tool or a model reaches the page.
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted } from "../../../analysis/formats.ts";
import { ACTIVE, inert } from "../../../support/inert.ts";
import { literalPattern } from "../../../support/pattern.ts";
import type { Text } from "../../trajectory/types.ts";

/** A colour code goes with the escape that starts it. */
const ESCAPES = new RegExp(`((?:(?:${ACTIVE.source})(?:\\[[\\d;?]*[A-Za-z])?)+)`, "u");
/** A page lays out this many characters at once without a pause. */
const PORTION = 100_000;
const CHARACTERS_PER_LINE = 110;

/** Control characters are spelled out, and the first occurrence of `find` is marked. */
export function Plain({ text, find }: { text: string; find?: string | undefined }): VNode {
  const nodes = useMemo(() => {
    const [start, end] = placeOf(text, find) ?? [];
    if (start === undefined) return spelled(text);
    return [
      spelled(text.slice(0, start)),
      <mark key="found">{spelled(text.slice(start, end))}</mark>,
      spelled(text.slice(end)),
    ];
  }, [text, find]);
  return <>{nodes}</>;
}

interface FoldedProps {
  text: Text;
  /** About how many lines to show at first. */
  lines?: number;
  find?: string | undefined;
  /** Asks for the whole of a text that came as its two ends. */
  onUnfold?: (() => void) | undefined;
  class?: string;
}

/** A long text shows its start, its end and what a search found, until the reader asks for more. */
export function Folded({ text, lines = 12, find, onUnfold, class: kind = "code" }: FoldedProps): VNode {
  const [portions, setPortions] = useState(0);
  const pieces = useMemo(() => piecesOf(text, lines, portions, find), [text, lines, portions, find]);
  const unfold = (): void => {
    setPortions(portions + 1);
    if (typeof text !== "string") onUnfold?.();
  };
  return (
    <div class={`text ${kind}`}>
      {pieces.map((piece, index) =>
        typeof piece === "string" ? (
          <Plain key={index} text={piece} find={find} />
        ) : (
          <button key={index} type="button" class="fold" onClick={unfold}>
            {counted(piece, "more character")}
          </button>
        ),
      )}
      {portions > 0 && typeof text === "string" && (
        <button type="button" class="fold" onClick={() => setPortions(0)}>
          Fold
        </button>
      )}
    </div>
  );
}

/** Texts, and between them the numbers of characters that are hidden. */
function piecesOf(text: Text, lines: number, portions: number, find: string | undefined): (string | number)[] {
  const { head, tail, length } = typeof text === "string" ? { head: text, tail: text, length: text.length } : text;
  const isUnfolded = portions > 0 && typeof text === "string";
  const start = whole(isUnfolded ? head.slice(0, portions * PORTION) : opening(head, Math.ceil(lines * 0.67)));
  const end = whole(ending(tail, Math.floor(lines * 0.33)));
  const [from, to] = [start.length, length - end.length];
  if (typeof text !== "string") return [start, to - from, end];
  if (to - from < 200) return [text.trimEnd()];
  const [first, last] = placeOf(text, find) ?? [0, 0];
  if (last <= from || first >= to) return [start, to - from, end.trimEnd()];
  const [before, after] = [Math.max(from, first - 300), Math.min(to, last + 300)];
  const spans: (string | number)[] = before > from ? [start, before - from] : [];
  const middle = whole(text.slice(before > from ? before : 0, after < to ? after : length));
  return [...spans, middle, ...(after < to ? [to - after, end.trimEnd()] : [])];
}

/** These two stop short of a word that they would split. */
function opening(text: string, lines: number): string {
  const most = lines * CHARACTERS_PER_LINE;
  const cut = text.slice(0, most).split("\n", lines).join("\n");
  return (cut.length === most ? cut.replace(/\s\S{1,30}$/, "") : cut).trimEnd();
}

function ending(text: string, lines: number): string {
  const most = lines * CHARACTERS_PER_LINE;
  const cut = text
    .slice(-most)
    .split("\n")
    .slice(-lines - Number(text.endsWith("\n")))
    .join("\n");
  return cut.replace(cut.length === most ? /^\S{0,30}\s+/ : /^\n+/, "");
}

/** Without the half of a character that a cut has left at either end. */
function whole(text: string): string {
  return text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

function placeOf(text: string, find: string | undefined): [start: number, end: number] | undefined {
  const found = find ? new RegExp(literalPattern(find), "i").exec(text) : null;
  return found ? [found.index, found.index + found[0].length] : undefined;
}

function spelled(text: string): ComponentChildren[] {
  return text
    .replace(/\r(?=\n|$)/g, "")
    .split(ESCAPES)
    .map((piece, index) =>
      index % 2 === 0 ? (
        piece
      ) : (
        <span key={index} class="escape">
          {inert(piece)}
        </span>
      ),
    );
}
