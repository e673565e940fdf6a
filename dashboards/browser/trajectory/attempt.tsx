// One attempt: its heading, its chart, a page of its steps, and what it left.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { formatCount } from "../../../analysis/formats.ts";
import { dropsOf, withoutTotals } from "../../trajectory/marks.ts";
import type { AttemptInfo, Mark } from "../../trajectory/types.ts";
import { useKeys } from "../keys.ts";
import { hrefWith, type Params, setParams } from "../route.ts";
import { Course, type Scaling } from "./course.tsx";
import { EvidencePanel } from "./evidence.tsx";
import { Heading } from "./heading.tsx";
import { useOutline, useSteps } from "./loading.ts";
import type { TrajectorySource } from "./source.ts";
import { StepCard } from "./step.tsx";

const PAGE = 50;
const NO_MARKS: Mark[] = [];

export interface AttemptProps {
  source: TrajectorySource;
  run: string;
  info: AttemptInfo;
  params: Params;
  /** The parameter that holds its step: a number, or `last` to follow the newest. */
  stepParam: string;
  isScripted: boolean;
  isAlone: boolean;
  hasKeys: boolean;
  scaling: Scaling;
  /** Stands below the heading. */
  children: ComponentChildren;
}

export function Attempt({
  source,
  run,
  info,
  params,
  stepParam,
  isScripted,
  isAlone,
  hasKeys,
  scaling,
  children,
}: AttemptProps): VNode {
  const place = { run, trial: info.trial, attempt: info.attempt };
  const isRunning = !info.status;
  const outline = useOutline(source, place, isRunning);
  const { total = 0, read = 0, waiting = 0, edition, settled: marks, fault: damage } = outline.value ?? {};
  const settled = useMemo(() => (marks && info.imported ? withoutTotals(marks) : marks), [marks, info.imported]);
  const drops = useMemo(() => dropsOf(settled ?? NO_MARKS), [settled]);

  const asked = params[stepParam] === "last" ? Infinity : Math.floor(Number(params[stepParam]));
  // The steps of a running attempt are counted as they are read, so the one that was asked for may be still to come.
  const isCounting = read < 1 && !!edition?.startsWith("growing");
  const current = asked > 0 ? (isCounting && asked < Infinity ? asked : Math.min(asked, total)) : 0;
  const first = Math.floor(Math.max(0, current - 1) / PAGE) * PAGE + 1;
  // Showing each page on the way to the newest would hold up the reading.
  const isCatchingUp = isCounting && asked === Infinity && !marks;
  const last = isCatchingUp ? 0 : Math.min(first + PAGE - 1, total);
  // A later step can bring the results of an earlier one's calls.
  const revision = `${edition} ${isRunning && read === 1 ? total : Math.min(total, last + 1)}`;
  const loaded = useSteps(source, place, [first, current, last], revision);
  const steps = [...(loaded.value?.values() ?? [])]
    .filter(({ step }) => step >= first && step <= last)
    .sort((a, b) => a.step - b.step);

  const list = useRef<HTMLDivElement>(null);
  const stepsAbove = steps.findIndex(({ step }) => step === current);
  const reveal = (): void => {
    const card = list.current?.querySelector<HTMLElement>(`[data-step="${current}"]`);
    card?.scrollIntoView({ block: "start" });
    if (hasKeys && !document.activeElement?.matches("input, select")) card?.focus({ preventScroll: true });
  };
  useLayoutEffect(reveal, [current, stepsAbove]);
  const stepLink = (step: number | "last"): string => hrefWith({ [stepParam]: step, find: null });
  // A link to the present step changes no state, and the reader may have scrolled away from it.
  useLayoutEffect(() => {
    const pane = list.current?.closest(".pane");
    const onClick = ({ target }: Event): void => {
      const link = (target as Element).closest("a")?.getAttribute("href");
      if (link === stepLink(params[stepParam] === "last" ? "last" : current)) reveal();
    };
    pane?.addEventListener("click", onClick);
    return () => pane?.removeEventListener("click", onClick);
  });

  const goTo = (step: number | "last" | null | undefined): void => {
    if (step === current || (step === "last" && current === total)) reveal();
    if (step != null) setParams({ [stepParam]: step, find: null });
  };
  const move = (by: number): void => {
    const cards = [...(list.current?.querySelectorAll<HTMLElement>("[data-step]") ?? [])];
    const inSight = cards.filter(isInSight).map(({ dataset }) => Number(dataset.step));
    const isLost = cards.length > 0 && !inSight.includes(current);
    goTo(isLost ? (inSight[0] ?? first) : Math.min(Math.max(1, current + by), total));
  };
  const keys = {
    j: () => move(1),
    k: () => move(-1),
    g: () => goTo(1),
    G: () => goTo("last"),
    f: () => goTo(info.label_step),
  };
  useKeys(hasKeys ? keys : {});

  const fault = outline.fault ?? loaded.fault ?? damage;
  return (
    <>
      <div>
        <Heading run={run} info={info} isScripted={isScripted} marks={settled} stepLink={stepLink} />
        {children}
      </div>
      <div class="course-box">
        {settled ? (
          <Course
            marks={settled}
            drops={drops}
            asked={params.measure}
            note={isScripted ? "Scripted, from no real model" : info.imported && "Imported, as its source reported it"}
            scaling={scaling}
            onPick={goTo}
          />
        ) : (
          <p class="muted course pending">
            {read > 0 && `Reading the steps for the chart: ${Math.floor(read * 100)}%`}
          </p>
        )}
      </div>
      <div class={isAlone ? "body beside" : "body"}>
        <EvidencePanel source={source} place={place} info={info} hasRoom={isAlone && innerWidth >= 1000} />
        <div class="steps" ref={list}>
          {total > 0 && (
            <div class="pager">
              <span>
                {last >= first ? `Steps ${formatCount(first)}–${formatCount(last)} of` : "Reading:"}{" "}
                {formatCount(total)}
                {(isRunning || current > total) && " so far"}
              </span>
              {first > PAGE + 1 && <a href={stepLink(1)}>First</a>}
              {first > 1 && <a href={stepLink(first - 1)}>Earlier</a>}
              {last < total && !isCatchingUp && <a href={stepLink(last + 1)}>Later</a>}
              {isRunning && asked === Infinity ? (
                <a href={stepLink(current)}>Stop following</a>
              ) : (
                <a href={stepLink("last")}>{isRunning ? "Follow" : "Last"}</a>
              )}
              {info.label_step != null && <a href={stepLink(info.label_step)}>To {info.label}</a>}
            </div>
          )}
          {steps.map((step) => (
            <StepCard
              key={step.step}
              {...{ source, place, info, step }}
              drop={drops.find((drop) => drop.step === step.step)}
              link={stepLink(step.step)}
              isCurrent={step.step === current}
              find={step.step === current ? params.find : undefined}
            />
          ))}
          {steps.length > 0 && last < total && (
            <a class="onward" href={stepLink(last + 1)}>
              Go on to step {formatCount(last + 1)}
            </a>
          )}
          {fault && (
            <p class="fault" role="alert">
              {fault}
            </p>
          )}
          {!fault && read === 1 && last === total && <Ending info={info} total={total} waiting={waiting} />}
        </div>
      </div>
    </>
  );
}

function isInSight(card: HTMLElement): boolean {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > Math.max(0, card.parentElement?.getBoundingClientRect().top ?? 0) + 40 && top < innerHeight;
}

function Ending({ info, total, waiting }: { info: AttemptInfo; total: number; waiting: number }): VNode | null {
  if (!info.status)
    return (
      <p class="ending">{waiting > 0 ? "Waiting for the model's reply." : "No result yet. New steps appear here."}</p>
    );
  if (total > 0) return null;
  const reason = info.imported
    ? "its source holds no trajectory"
    : info.unmetered
      ? "its requests did not pass the meter"
      : waiting > 0
        ? "no reply came before it ended"
        : "it made no model request";
  return <p class="ending">This attempt has no steps: {reason}.</p>;
}
