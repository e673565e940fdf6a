import type { VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { View } from "vega";
import type { Chart as ChartSpec } from "../figures/figure.ts";
import { ThemeContext } from "./theme-context.ts";

interface ChartProps {
  /** The name of its exported files. */
  name: string;
  /** It is drawn again whenever this is another function, so keep it in `useMemo`. */
  chart: ChartSpec;
  /** Called with the datum of a mark that is clicked. */
  onPick?: ((datum: Record<string, unknown>) => void) | undefined;
}

/** A Vega-Lite chart that follows the theme and its width. */
export function Chart({ name, chart, onPick }: ChartProps): VNode {
  const theme = useContext(ThemeContext);
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    let view: View | undefined;
    const timer = setTimeout(async () => {
      const { measure, viewOf } = await import("./draw.ts");
      if (!box.current || width === 0) return;
      view = viewOf(chart({ theme, width, measure })).initialize(box.current);
      view.addEventListener("click", (_, item) => item?.datum && onPick?.(item.datum)).run();
    });
    return () => {
      clearTimeout(timer);
      view?.finalize();
    };
  }, [chart, theme, width]);
  return <div class="chart" data-chart={name} ref={box} />;
}
