// Controls whose state is in the URL.
import type { VNode } from "preact";
import { formatCount } from "../../analysis/formats.ts";
import { inert } from "../../support/inert.ts";
import type { ShownCell } from "../shown-cells.ts";
import { hrefWith, setParams } from "./route.ts";

interface Choice {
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
          {choice.count !== undefined && <span class="count"> {formatCount(choice.count)}</span>}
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

export function CellSelect({ cells, chosen }: { cells: ShownCell[]; chosen: ShownCell | undefined }): VNode {
  const choices = [{ value: "", name: "All cells" }, ...cells.map(({ id, label }) => ({ value: id, name: label }))];
  return <Select label="Cell" param="cell" value={chosen?.id ?? ""} choices={choices} />;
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
        {formatCount(shown)} of {formatCount(all)} shown
      </span>
    </p>
  );
}
