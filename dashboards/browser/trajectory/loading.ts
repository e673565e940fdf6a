// Hooks that fetch an attempt piece by piece, and keep what is shown until something newer has come.
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../support/errors.ts";
import type { Mark, Outline, Place, ShownStep } from "../../trajectory/types.ts";
import { POLL_MS } from "../source.ts";
import type { TrajectorySource } from "./source.ts";

export interface Loaded<Value> {
  value?: Value | undefined;
  fault?: string | undefined;
}

/**
 * Loads anew when `inputs` change. `againIn` says after how many milliseconds to go on from a value, or from undefined
 * after a fault. `load` gets the value that it last gave for these inputs.
 */
export function useLoaded<Value>(
  load: (previous: Value | undefined, signal: AbortSignal) => Promise<Value>,
  inputs: unknown[],
  againIn?: (value: Value | undefined) => number | undefined,
): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  useEffect(() => {
    const left = new AbortController();
    const run = async (previous?: Value): Promise<void> => {
      if (left.signal.aborted) return;
      const next: Loaded<Value> = await load(previous, left.signal).then(
        (value) => ({ value, fault: undefined }),
        (error) => ({ fault: messageOf(error) }),
      );
      if (left.signal.aborted) return;
      setLoaded((shown) => ({ ...shown, ...next }));
      const wait = againIn?.(next.value);
      if (wait !== undefined) setTimeout(() => void run(next.value ?? previous), wait);
    };
    void run();
    return () => left.abort();
  }, inputs);
  return loaded;
}

export interface Course extends Outline {
  /** The marks as they were when the file was last read to its end. A chart of these is not drawn over and over. */
  settled?: Mark[] | undefined;
}

export function useOutline(source: TrajectorySource, place: Place, isRunning: boolean): Loaded<Course> {
  const latest = useRef<Course | undefined>(undefined);
  return useLoaded<Course>(
    async (_, signal) => {
      const known = latest.current;
      const more = await source.outline(place, known?.marks.length ?? 0);
      const goesOn = !known || known.edition === more.edition;
      const next = goesOn ? more : await source.outline(place, 0);
      const held = goesOn && known ? known.marks : [];
      const marks = next.marks.length > 0 ? [...held, ...next.marks] : held;
      const course = { ...next, marks, settled: next.read === 1 ? marks : known?.settled };
      if (!signal.aborted) latest.current = course;
      return course;
    },
    [isRunning],
    (course) => (course && course.read < 1 ? 0 : isRunning || (!course && source.isLive) ? POLL_MS : undefined),
  );
}

/** The steps from `first` to `last`, those from `wanted` on first. They are fetched again when `revision` changes. */
export function useSteps(
  source: TrajectorySource,
  place: Place,
  [first, wanted, last]: [number, number, number],
  revision: string,
): Loaded<Map<number, ShownStep>> {
  const shown = useRef(new Map<number, ShownStep>());
  const numbers = Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
  const { value, fault } = useLoaded<{ missing: number[] }>(
    async (previous, signal) => {
      const missing = previous?.missing ?? numbers;
      const from = missing.find((number) => number >= wanted) ?? missing[0];
      if (from === undefined) return { missing };
      const to = missing.findLast((number, index) => number - from === index - missing.indexOf(from)) ?? from;
      const steps = await source.steps(place, from, to);
      const kept = [...shown.current].filter(([number]) => number >= first && number <= last);
      if (!signal.aborted) shown.current = new Map([...kept, ...steps.map((step) => [step.step, step] as const)]);
      // A damaged step is passed over.
      return { missing: missing.filter((number) => number !== from && !steps.some(({ step }) => step === number)) };
    },
    [first, last, revision],
    (state) => (state ? (state.missing.length > 0 ? 0 : undefined) : source.isLive ? POLL_MS : undefined),
  );
  return { value: value && shown.current, fault };
}
