import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Summary } from "../../analysis/summary.ts";
import { shownCells } from "../shown-cells.ts";
import { Name } from "./parts.tsx";
import { href } from "./route.ts";

const MOST_FOUND = 10;
const KEYS = {
  "1 … 6": "Open a view",
  "j, k": "Next and previous row, or step",
  Enter: "Open the row",
  Esc: "Back from a trajectory, or close the open task",
  "g, G": "First and last step",
  f: "The step that shows the label",
  s: "The other of two trajectories",
  "/": "Go to a view, cell or task",
  t: "Light or dark",
  "?": "This list",
};

interface DialogProps {
  onClose: () => void;
}

function Dialog({ label, onClose, children }: DialogProps & { label: string; children: ComponentChildren }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Escape closes a dialog by itself.
    <dialog
      ref={dialog}
      aria-label={label}
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && onClose()}
    >
      <div>{children}</div>
    </dialog>
  );
}

export function KeyList({ onClose }: DialogProps): VNode {
  return (
    <Dialog label="Keys" onClose={onClose}>
      <h2>Keys</h2>
      <table>
        {Object.entries(KEYS).map(([key, action]) => (
          <tr key={key}>
            <th>
              <kbd>{key}</kbd>
            </th>
            <td class="prose">{action}</td>
          </tr>
        ))}
      </table>
    </Dialog>
  );
}

export function Switcher({ summary, views, onClose }: DialogProps & { summary: Summary; views: string[] }): VNode {
  const [{ typed, at }, setState] = useState({ typed: "", at: 0 });
  const places = useMemo(() => {
    const tasks = new Set(summary.cells.flatMap((cell) => cell.tasks.map(({ task }) => task)));
    return [
      ...views.map((name) => ({ name, kind: "view", to: href(name.toLowerCase()) })),
      ...shownCells(summary).map(({ label, id }) => ({ name: label, kind: "cell", to: href("tasks", { cell: id }) })),
      ...Array.from(tasks, (task) => ({ name: task, kind: "task", to: href("tasks", { q: task, task }) })),
    ];
  }, [summary]);
  const words = typed.toLowerCase().split(/\s+/);
  const found = places.filter(({ name }) => words.every((it) => name.toLowerCase().includes(it))).slice(0, MOST_FOUND);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const place = found[at];
    if (event.isComposing || !place) return;
    if (step) setState({ typed, at: (at + step + found.length) % found.length });
    else if (event.key === "Enter") {
      location.assign(place.to);
      onClose();
    } else return;
    event.preventDefault();
  };
  return (
    <Dialog label="Go to" onClose={onClose}>
      <input
        aria-label="A view, cell or task"
        placeholder="Go to a view, cell or task"
        onInput={(event) => setState({ typed: event.currentTarget.value, at: 0 })}
        onKeyDown={onKeyDown}
      />
      {found.map(({ name, kind, to }, index) => (
        <a key={to} class="place" href={to} aria-current={index === at ? "true" : undefined} onClick={onClose}>
          <Name>{name}</Name> <span class="muted">{kind}</span>
        </a>
      ))}
      {found.length === 0 && <p class="muted">Nothing has that name.</p>}
    </Dialog>
  );
}
