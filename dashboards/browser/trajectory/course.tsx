import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { Drop } from "../../trajectory/marks.ts";
import type { Mark } from "../../trajectory/types.ts";
import { Chart } from "../chart.tsx";
import { Switch } from "../controls.tsx";
import { courseChart, MEASURES, type Measure, type Scale, scaleOf } from "./course-chart.ts";

/** How the charts of two trials side by side come to share a scale. */
export interface Scaling {
  beside: Scale | undefined;
  onScale(scale: Scale): void;
}

interface CourseProps {
  marks: Mark[];
  drops: Drop[];
  asked: string | undefined;
  /** Stands in the chart, so that it survives an export. */
  note: string | undefined;
  scaling: Scaling;
  onPick(step: number): void;
}

/** The chart of an attempt's replies, with a choice among the measures that it has. */
export function Course({ marks, drops, asked, note, scaling: { beside, onScale }, onPick }: CourseProps): VNode | null {
  const known = (Object.keys(MEASURES) as Measure[]).filter(
    (name) => marks.filter((mark) => MEASURES[name].of(mark)).length > 1,
  );
  const measure = known.find((name) => name === asked) ?? known[0];
  const chart = useMemo(
    () => measure && courseChart(marks, drops, measure, note, beside),
    [marks, measure, note, beside],
  );
  useEffect(() => measure && onScale(scaleOf(marks, measure)), [marks, measure]);
  if (!measure || !chart) return null;
  return (
    <div class="course">
      {known.length > 1 && (
        <Switch
          label="What the chart shows"
          param="measure"
          value={measure}
          choices={known.map((value) => ({ value, name: MEASURES[value].label }))}
        />
      )}
      <Chart
        name={`${measure}-by-step`}
        chart={chart}
        onPick={({ step }) => typeof step === "number" && onPick(step)}
      />
    </div>
  );
}
