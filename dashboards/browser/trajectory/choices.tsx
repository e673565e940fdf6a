import type { VNode } from "preact";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import type { AttemptInfo, Listed } from "../../trajectory/types.ts";
import { hrefWith, type Params, setParams } from "../route.ts";
import { cellWords, StatusBadge } from "./heading.tsx";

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
export function Choices({ dashboard, prefix, run, info, attempts, forks, params: { vs, vsrun } }: ChoicesProps): VNode {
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
export function trialsIn(
  { trials, summary }: Dashboard,
  isWanted: (row: Dashboard["trials"][number]) => boolean,
): (AttemptInfo & { run: string })[] {
  return trials.filter(isWanted).flatMap(({ cell, step, ...row }) => {
    const { run, model, harness, profile, scripted, model_graded, bill } = summary.cells[cell] ?? {};
    const marks = { scripted, imported: bill?.imported && "yes", unmetered: !!bill?.unmetered_attempts, model_graded };
    return run === undefined ? [] : { ...row, ...marks, run, model, harness, profile, label_step: step };
  });
}
