// Names, sentences and tables, which several pages show.
import type { ComponentChildren, VNode } from "preact";
import type { Section } from "../../analysis/answer.ts";
import { inert } from "../../support/inert.ts";
import { MARKS, type Mark } from "../shown-cells.ts";

/** A name from a run. It cannot change the direction of the text around it. */
export function Name({ children }: { children: string }): VNode {
  return <bdi>{breakable(children)}</bdi>;
}

/** An imported profile such as `a=1,b=2` wraps after a comma, and an interval does not wrap. */
function breakable(text: string): ComponentChildren {
  return inert(text)
    .split(/((?<=,)(?=[a-z])|\(\S{1,12} to \S{1,12}\))/i)
    .map((piece, index) => {
      if (index % 2 === 0) return piece;
      return piece ? (
        <span key={index} class="whole">
          {piece}
        </span>
      ) : (
        <wbr key={index} />
      );
    });
}

export function Tags({ marks }: { marks: Mark[] }): VNode {
  return (
    <>
      {marks.map((mark) => (
        <span key={mark} class={`tag ${mark}`} title={MARKS[mark]}>
          {mark}
        </span>
      ))}
    </>
  );
}

/** The first sentence is the answer, and the others qualify it. */
export function Headline({ lines: [opening = "", ...others] }: { lines: string[] }): VNode {
  const [, first = "", more] = /^(.*?)(?:(?<=\.) (?=[A-Z][a-z]+ )(.*))?$/s.exec(opening) ?? [];
  const rest = more ? [more, ...others] : others;
  return (
    <div class="headline">
      <p class="lead">{breakable(first)}</p>
      {rest.map((line, index) => (
        <p key={index}>{breakable(line)}</p>
      ))}
    </div>
  );
}

export function Notes({ lines }: { lines: string[] }): VNode | null {
  if (lines.length === 0) return null;
  return (
    <ul class="notes">
      {lines.map((line, index) => (
        <li key={index}>{breakable(line)}</li>
      ))}
    </ul>
  );
}

/** A figure, and under it the lines that qualify it. */
export function Stacked({ lines: [first = "", ...rest] }: { lines: string[] }): VNode {
  return (
    <>
      <Name>{first}</Name>
      {rest.map((line, index) => (
        <small key={index}>{breakable(line)}</small>
      ))}
    </>
  );
}

/** A table that scrolls sideways by itself, by keyboard too, when the screen is narrow. */
export function Table({ children, class: kind }: { children: ComponentChildren; class?: string }): VNode {
  return (
    <div class="scrolls">
      <table class={kind}>{children}</table>
    </div>
  );
}

/** The tables and lists of an answer, as the terminal prints them. */
export function Sections({ sections }: { sections: Section[] }): VNode {
  return (
    <>
      {sections.map(({ title, table: [headings, ...rows] = [], items = [] }, index) => (
        <div key={index} class="part">
          {title && <h3>{inert(title)}</h3>}
          {headings && (
            <Table>
              <thead>
                <tr>
                  {headings.map((heading, column) => (
                    <th key={column}>{inert(String(heading))}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {rows.map((row, at) => (
                  <tr key={at}>
                    {row.map((cell, column) => (
                      <td key={column} class={[cell].flat().some((line) => line.length > 28) ? "prose" : undefined}>
                        <Stacked lines={[cell].flat()} />
                      </td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </Table>
          )}
          <Notes lines={items} />
        </div>
      ))}
    </>
  );
}
