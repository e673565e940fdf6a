import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { type AttemptInfo, standing } from "../../trajectory/types.ts";
import { useKeys } from "../keys.ts";
import type { PageProps } from "../pages/page.ts";
import { POLL_MS } from "../source.ts";
import { Attempt } from "./attempt.tsx";
import { Choices, trialsIn } from "./choices.tsx";
import type { Scaling } from "./course.tsx";
import type { Scale } from "./course-chart.ts";
import { Heading } from "./heading.tsx";
import { useLoaded } from "./loading.ts";
import { REPORT } from "./report-source.ts";
import { SERVER } from "./source.ts";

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
