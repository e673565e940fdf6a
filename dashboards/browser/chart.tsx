import type { ComponentChildren, VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { View } from "vega";
import { messageOf } from "../../support/errors.ts";
import { inert } from "../../support/inert.ts";
import { type Chart as ChartSpec, chartName, type Figure as FigureSpec } from "../figures/figure.ts";
import type { Datum, Format } from "./draw.ts";
import { href } from "./route.ts";
import { ThemeContext } from "./theme-context.ts";

const FORMATS: Record<string, Format> = { SVG: "svg", PNG: "png", Spec: "vl.json" };

interface ChartProps {
  /** The name of its exported files. */
  name: string;
  /** It is drawn again whenever this is another function, so keep it in `useMemo`. */
  chart: ChartSpec;
  /** Called with the datum of a mark that is clicked. */
  onPick?: ((datum: Datum) => void) | undefined;
}

/** A Vega-Lite chart that follows the theme and its width, with buttons that export it. */
export function Chart({ name, chart, onPick }: ChartProps): VNode {
  const theme = useContext(ThemeContext);
  const box = useRef<HTMLDivElement>(null);
  const pick = useRef(onPick);
  pick.current = onPick;
  const [width, setWidth] = useState(0);
  const [fault, setFault] = useState("");
  const [drawnFor, setDrawnFor] = useState<unknown[]>([]);
  const isBusy = !fault && [chart, theme, width].some((it, index) => it !== drawnFor[index]);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    let [view, isStale]: [View | undefined, boolean] = [undefined, false];
    const show = async (): Promise<void> => {
      const drawn = await (await import("./draw.ts")).draw(chart, theme, width);
      if (isStale) return void drawn.view.finalize();
      view = drawn.view
        .addEventListener("click", (_, item) => item?.datum && pick.current?.(item.datum))
        .addEventListener("pointerover", (_, item) => {
          drawn.element.style.cursor = pick.current && item?.datum?.link ? "pointer" : "";
        });
      box.current?.replaceChildren(drawn.element);
      setFault("");
      setDrawnFor([chart, theme, width]);
    };
    // A task for each chart lets the page paint between them.
    const timer = width > 0 ? setTimeout(() => show().catch((error) => setFault(messageOf(error)))) : undefined;
    return () => {
      isStale = true;
      clearTimeout(timer);
      view?.finalize();
    };
  }, [chart, theme, width]);
  const save = (format: Format): Promise<void> =>
    import("./draw.ts")
      .then(({ download }) => download(name, format, chart, theme))
      .catch((error) => setFault(messageOf(error)));
  return (
    <div class="chart" data-chart={name} aria-busy={isBusy}>
      <div class="drawing" ref={box} />
      {fault && <p role="alert">This chart could not be drawn: {fault}</p>}
      <div class="exports">
        {Object.entries(FORMATS).map(([label, format]) => (
          <button key={format} type="button" aria-label={`Save ${name} as ${label}`} onClick={() => save(format)}>
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}

interface FigureProps {
  figure: FigureSpec;
  /** The page that a click on a mark opens, with the mark's `link` as its state. */
  leadsTo?: string;
  controls?: ComponentChildren;
  children?: ComponentChildren;
}

/** Nothing when it has no chart: `Absent` says why. */
export function Figure({ figure, leadsTo, controls, children }: FigureProps): VNode | null {
  if (figure.charts.length === 0) return null;
  const onPick = ({ link }: Datum): void => {
    if (!leadsTo || !link) return;
    scrollTo(0, 0);
    location.assign(href(leadsTo, link as Record<string, string>));
  };
  return (
    <section>
      <h2>{figure.heading}</h2>
      <p class="caption">{inert(figure.caption)}</p>
      {controls}
      {figure.charts.map((chart, index) => (
        <Chart key={index} name={chartName(figure, index)} chart={chart} onPick={leadsTo ? onPick : undefined} />
      ))}
      {children}
    </section>
  );
}

/** The figures that these runs give no ground for, each with what it would take. */
export function Absent({ figures }: { figures: FigureSpec[] }): VNode | null {
  const absent = figures.filter(({ charts }) => charts.length === 0);
  if (absent.length === 0) return null;
  return (
    <section class="absent">
      <h2>Not shown</h2>
      {absent.map(({ name, heading, caption }) => (
        <p key={name}>
          <b>{heading}.</b> {caption}
        </p>
      ))}
    </section>
  );
}
