import type { VNode } from "preact";
import { sum } from "../../../analysis/stats/moments.ts";
import type { Summary } from "../../../analysis/summary.ts";
import { FIVE_COLUMNS, nameLines } from "../../../analysis/wording.ts";
import { commonMarks, type ShownCell, shownCells } from "../../shown-cells.ts";
import { More, rowsShown } from "../controls.tsx";
import { Name, Stacked, Table, Tags } from "../parts.tsx";
import { href, type Params, setParams } from "../route.ts";

/** So many rows leave the charts within reach. */
const FIRST_ROWS = innerWidth < 640 ? 5 : 15;

/** One for each of the five columns. Null is unknown, and goes last. Currencies stay apart. */
const ORDERS: Record<string, (cell: ShownCell) => [string, number] | null> = {
  rate: ({ pass_rate }) => pass_rate && ["", pass_rate.estimate],
  bill: ({
    bill: {
      charges: [first],
    },
  }) => (first ? [first.currency, Number(first.total)] : null),
  tokens: ({ tokens: { cache_hit_rate, ...counts } }) => {
    const known = Object.values(counts).flatMap((count) => count ?? []);
    return known.length > 0 ? ["", sum(known)] : null;
  },
  time: ({ median_wall_ms }) => (median_wall_ms === null ? null : ["", median_wall_ms]),
  failures: ({ failed, errors }) => ["", failed + errors],
};

export function CellTable({ summary, params }: { summary: Summary; params: Params }): VNode {
  const cells = shownCells(summary);
  const names = Object.keys(ORDERS);
  const by = ["cell", ...names].find((name) => name === params.sort) ?? "rate";
  const isAscending = params.order ? params.order === "up" : by === "cell";
  const sorted = cells.toSorted((a, b) => {
    const sign = isAscending ? 1 : -1;
    if (by === "cell") return sign * a.id.localeCompare(b.id, "en", { numeric: true });
    const [ofA, ofB] = [ORDERS[by]?.(a), ORDERS[by]?.(b)];
    return ofA && ofB ? ofA[0].localeCompare(ofB[0]) || sign * (ofA[1] - ofB[1]) : Number(!ofA) - Number(!ofB);
  });
  const shown = Math.max(rowsShown(params.rows, FIRST_ROWS), cells.length <= FIRST_ROWS + 5 ? cells.length : 0);
  const common = commonMarks(cells);
  const head = (heading: string, sort = "cell"): VNode => (
    <th key={sort} aria-sort={sort === by ? (isAscending ? "ascending" : "descending") : undefined}>
      <button
        type="button"
        class="sorts"
        onClick={() => setParams({ sort, order: sort === by ? (isAscending ? "down" : "up") : null })}
      >
        {heading}
      </button>
    </th>
  );
  return (
    <section>
      <Table class="cells">
        <thead>
          <tr>
            {head("Cell")}
            {FIVE_COLUMNS.map(({ heading }, column) => head(heading, names[column]))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice(0, shown).map((cell) => {
            const [name = "", ...rest] = nameLines(cell, summary);
            return (
              <tr key={cell.id}>
                <th scope="row">
                  <a href={href("tasks", { cell: cell.id })} data-row>
                    <Name>{name}</Name>
                  </a>
                  <Tags marks={cell.marks.filter((mark) => mark === "scripted" || !common.includes(mark))} />
                  <Stacked lines={["", ...rest]} />
                </th>
                {FIVE_COLUMNS.map(({ heading, lines, isList }) => (
                  <td key={heading} data-heading={heading} class={isList ? "list" : undefined}>
                    {isList && cell.labels.length > 0 ? (
                      <Labels cell={cell} words={lines(cell)} />
                    ) : (
                      <Stacked lines={lines(cell)} />
                    )}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </Table>
      <More shown={shown} all={cells.length} />
    </section>
  );
}

function Labels({ cell, words }: { cell: ShownCell; words: string[] }): VNode {
  return (
    <>
      {cell.labels.map(({ label }, index) => (
        <a key={index} href={href("failures", { cell: cell.id, label })}>
          {words[index]}
        </a>
      ))}
    </>
  );
}
