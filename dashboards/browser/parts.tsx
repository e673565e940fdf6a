// Small pieces that several pages use.
import type { ComponentChildren, VNode } from "preact";
import type { Section } from "../../analysis/answer.ts";
import { inert } from "../../support/inert.ts";
import { MARKS, type Mark } from "../shown-cells.ts";
import { hrefWith, setParams } from "./route.ts";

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

export interface Choice {
  value: string;
  name: string;
  count?: number;
}

interface ChoiceProps {
  label: string;
  /** The name of the state in the URL. */
  param: string;
  value: string;
  choices: Choice[];
}

/** A few choices, all in sight. Changing one starts its list again from the top. */
export function Switch({ label, param, value, choices }: ChoiceProps): VNode {
  return (
    <nav class="switch" aria-label={label}>
      {choices.map((choice) => (
        <a
          key={choice.value}
          href={hrefWith({ [param]: choice.value, rows: null })}
          aria-current={choice.value === value ? "true" : undefined}
        >
          {inert(choice.name)}
          {choice.count !== undefined && <span class="count"> {choice.count.toLocaleString("en-US")}</span>}
        </a>
      ))}
    </nav>
  );
}

export function Select({ label, param, value, choices }: ChoiceProps): VNode {
  return (
    <label class="select">
      <span>{label}</span>
      <select value={value} onChange={(event) => setParams({ [param]: event.currentTarget.value, rows: null })}>
        {choices.map((choice) => (
          <option key={choice.value} value={choice.value}>
            {inert(choice.name)}
          </option>
        ))}
      </select>
    </label>
  );
}

/** How many rows of a long list the URL asks for. */
export function rowsShown(asked: string | undefined, first: number): number {
  return Math.max(first, Number(asked) || 0);
}

export function More({ shown, all }: { shown: number; all: number }): VNode | null {
  if (shown >= all) return null;
  return (
    <p class="more">
      <button type="button" onClick={() => setParams({ rows: shown * 3 })}>
        Show more
      </button>{" "}
      <span class="muted">
        {shown.toLocaleString("en-US")} of {all.toLocaleString("en-US")} shown
      </span>
    </p>
  );
}
