import { useEffect, useRef } from "preact/hooks";

/**
 * Runs an action, by `KeyboardEvent.key`, for a key pressed alone and outside any field or dialog. A `fallback` gets
 * only the keys that no page has taken.
 */
export function useKeys(actions: Record<string, () => void>, rank?: "fallback"): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = event.target instanceof Element && event.target.closest("input, select, textarea, dialog");
      const action = latest.current[event.key];
      if (!action || isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey, { capture: !rank });
    return () => removeEventListener("keydown", onKey, { capture: !rank });
  }, []);
}

/** Moves the focus to the next or the previous element marked `data-row`. */
export function focusRow(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  const at = rows.findLastIndex((row) => row.contains(document.activeElement));
  const next = at < 0 ? rows.find((row) => row.getBoundingClientRect().top >= 0) : rows[at + step];
  next?.focus();
}
