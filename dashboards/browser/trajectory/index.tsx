import "./trajectory.css";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import { type AttemptInfo, type Listed, standing } from "../../trajectory/types.ts";
import { useKeys } from "../keys.ts";
import type { PageProps } from "../pages/page.ts";
import { hrefWith, type Params, setParams } from "../route.ts";
import { POLL_MS } from "../source.ts";
import { Attempt } from "./attempt.tsx";
import type { Scaling } from "./course.tsx";
import type { Scale } from "./course-chart.ts";
import { cellWords, Heading, StatusBadge } from "./heading.tsx";
import { useLoaded } from "./loading.ts";
import { REPORT } from "./report-source.ts";
import { SERVER } from "./source.ts";

export { SearchView } from "./search.tsx";
export { Unfinished } from "./unfinished.tsx";

/** One trial, or with `vs` two side by side. The second's parameters start with `vs`. */
export function TrajectoryView(props: PageProps): VNode {
  const { dashboard, params } = props;
  const { trial = "", vs, run = dashboard.summary.runs[0]?.run ?? "", vsrun = run } = params;
  const [isSecondActive, setSecondActive] = useState(false);
  const [scales, setScales] = useState<Record<number, Scale>>({});
  useKeys({ s: () => setSecondActive(!isSecondActive) });
  const sides = [{ prefix: "", run, trial }, ...(vs ? [{ prefix: "vs", run: vsrun, trial: vs }] : [])];
  return (
    <div class={vs ? "trajectory pair" : "trajectory"}>
      {sides.map((side, index) => {
        const hasKeys = !vs || isSecondActive === (index === 1);
        const onScale = (scale: Scale): void => setScales((all) => ({ ...all, [index]: scale }));
        const activate = (): void => setSecondActive(index === 1);
        return (
          <div key={JSON.stringify(side)} class={hasKeys ? "pane active" : "pane"} onPointerDown={activate}>
            <Pane
              {...props}
              {...side}
              hasKeys={hasKeys}
              scaling={{ beside: vs ? scales[1 - index] : undefined, onScale }}
            />
          </div>
        );
      })}
    </div>
  );
}

interface PaneProps extends PageProps {
  prefix: string;
  run: string;
  trial: string;
  hasKeys: boolean;
  scaling: Scaling;
}

function Pane({ dashboard, params, isLive, prefix, run, trial, hasKeys, scaling }: PaneProps): VNode | null {
  const source = isLive ? SERVER : REPORT;
  const { value: forks = [] } = useLoaded(() => source.forks(), []);
  const listed = trialsIn(dashboard, (row) => row.trial === trial).find((it) => it.run === run);
  const isGraded = (all?: AttemptInfo[]): boolean => (all?.at(-1)?.status ?? "error") !== "error";
  const { value: attempts, fault } = useLoaded(
    () => source.attempts(run, trial),
    [listed?.status, listed?.reward],
    (all) => (isLive && !isGraded(all) ? POLL_MS : undefined),
  );

  // A retry that begins meanwhile does not take the reader away from the attempt that was opened.
  const opened = useRef(listed?.attempt);
  opened.current ??= attempts && standing(attempts)?.attempt;
  const numbered = (number: unknown): AttemptInfo | undefined => attempts?.find(({ attempt }) => attempt === number);
  const info = numbered(Number(params[`${prefix}attempt`])) ?? numbered(opened.current) ?? listed;
  if (!attempts && !fault) return null;
  if (!info) return <p class="ending">These results hold no such trial.</p>;

  const isScripted =
    info.scripted ??
    dashboard.summary.cells.some((cell) => cell.run === run && cell.model === info.model && cell.scripted);
  const choices = <Choices {...{ dashboard, params, prefix, run, info, forks }} attempts={attempts ?? []} />;
  if (!attempts) {
    return (
      <>
        <div>
          <Heading run={run} info={info} isScripted={isScripted} />
          {choices}
        </div>
        <p class="ending">{fault}</p>
      </>
    );
  }
  return (
    <Attempt
      key={info.attempt}
      {...{ source, run, info, params, isScripted, hasKeys, scaling }}
      stepParam={`${prefix}step`}
      isAlone={!params.vs}
    >
      {choices}
    </Attempt>
  );
}

interface ChoicesProps {
  dashboard: Dashboard;
  prefix: string;
  run: string;
  info: AttemptInfo;
  attempts: AttemptInfo[];
  forks: Listed[];
  params: Params;
}

/** The trial's other attempts, and the task's forks and other trials. */
function Choices({ dashboard, prefix, run, info, attempts, forks, params: { vs, vsrun } }: ChoicesProps): VNode {
  const isPair = vs !== undefined;
  const forked = forks.flatMap((it) => (it.info.task === info.task ? { ...it.info, run: it.run } : []));
  const all = [...forked, ...trialsIn(dashboard, ({ task }) => task === info.task)];
  const others = all.filter((it) => it.run !== run || it.trial !== info.trial);
  const hasRuns = dashboard.summary.runs.length > 1;
  const choose = (chosen: (typeof all)[number] | undefined): void => {
    if (!chosen) return;
    // The second side's run is the first's unless it is named.
    if (isPair && !prefix)
      setParams({ run: chosen.run, trial: chosen.trial, step: null, attempt: null, vsrun: vsrun ?? run });
    else setParams({ vsrun: chosen.run, vs: chosen.trial, vsstep: null, vsattempt: null });
  };
  return (
    <div class="choices">
      {attempts.length > 1 &&
        attempts.map((it) => (
          <a
            key={it.attempt}
            href={hrefWith({ [`${prefix}attempt`]: it.attempt, [`${prefix}step`]: null })}
            aria-current={it.attempt === info.attempt}
          >
            Attempt {it.attempt} <StatusBadge info={it} />
          </a>
        ))}
      {others.length > 0 && (
        <select
          aria-label="Another trial of this task"
          value=""
          onChange={(event) => choose(others[Number(event.currentTarget.value)])}
        >
          <option value="">{isPair ? "Change this side…" : "Side by side with…"}</option>
          {others.map((it, index) => (
            <option key={index} value={index}>
              {inert(
                `${it.forked_from ? `fork at step ${it.forked_from.step}, ` : ""}${it.status}: ${cellWords(it)}${hasRuns ? ` · in ${it.run}` : ""}`,
              )}
            </option>
          ))}
        </select>
      )}
      {prefix && <a href={hrefWith({ vs: null, vsrun: null, vsstep: null, vsattempt: null })}>Close this side</a>}
    </div>
  );
}

/** What the dashboard itself knows of some trials, which is there even when their trajectories are not. */
function trialsIn(
  { trials, summary }: Dashboard,
  isWanted: (row: Dashboard["trials"][number]) => boolean,
): (AttemptInfo & { run: string })[] {
  return trials.filter(isWanted).flatMap(({ cell, step, ...row }) => {
    const { run, model, harness, profile, scripted, model_graded, bill } = summary.cells[cell] ?? {};
    const marks = { scripted, imported: bill?.imported && "yes", unmetered: !!bill?.unmetered_attempts, model_graded };
    return run === undefined ? [] : { ...row, ...marks, run, model, harness, profile, label_step: step };
  });
}
