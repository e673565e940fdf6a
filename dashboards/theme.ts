import type { Config } from "vega-lite";

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif';
export const LABEL_SIZE = 12;

/** Each single colour is also a CSS variable of the same name. */
export interface Theme {
  paper: string;
  /** A shade off the paper, for code, controls and table heads. */
  panel: string;
  /** For links and focus. */
  accent: string;
  passed: string;
  failed: string;
  ink: string;
  muted: string;
  /** For marks that stay in the background. */
  faint: string;
  rule: string;
  /** For errors and warnings. */
  alert: string;
  /** Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes or labels repeat what they say. */
  series: [string, ...string[]];
  /** From none to all, in one hue and ordered by lightness. The lower half takes `ink` as text, the rest `paper`. */
  ramp: string[];
}

export const LIGHT: Theme = {
  paper: "#ffffff",
  panel: "#f5f7f9",
  accent: "#0b63a8",
  passed: "#0072b2",
  failed: "#c25200",
  ink: "#1b1f24",
  muted: "#59636e",
  faint: "#c3cbd4",
  rule: "#e4e8ec",
  alert: "#b34700",
  series: ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#1b1f24"],
  ramp: ["#edf2f7", "#c9def0", "#9cc4e4", "#6ea8d5", "#2c74b0", "#185a96", "#0b4178"],
};

export const DARK: Theme = {
  paper: "#111418",
  panel: "#1a1f26",
  accent: "#74bdf2",
  passed: "#56b4e9",
  failed: "#f08a3c",
  ink: "#e8ecf1",
  muted: "#9aa5b1",
  faint: "#46505c",
  rule: "#272e37",
  alert: "#ffa94d",
  series: ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#e8ecf1"],
  ramp: ["#1c232c", "#203750", "#254c74", "#2c6397", "#559bd2", "#84bde8", "#b5dcfa"],
};

/** The ramp's step for a share from 0 to 1, and the colour of text on it. */
export function shadeOf(share: number, { ramp, ink, paper }: Theme): { fill: string; text: string } {
  const step = Math.min(ramp.length - 1, Math.floor(share * ramp.length));
  return { fill: ramp[step] ?? paper, text: step <= ramp.length / 2 ? ink : paper };
}

export function chartConfig({ paper, ink, muted, rule }: Theme): Config {
  const guide = { labelColor: muted, labelFontSize: LABEL_SIZE, titleColor: ink, titleFontSize: LABEL_SIZE };
  return {
    font: FONT,
    background: paper,
    padding: 4,
    view: { stroke: null },
    axis: {
      ...guide,
      titleFontWeight: 500,
      titlePadding: 10,
      labelPadding: 6,
      labelLimit: 0,
      labelSeparation: 10,
      gridColor: rule,
      domain: false,
      ticks: false,
      labelFlush: false,
    },
    legend: {
      ...guide,
      labelColor: ink,
      titleFontWeight: 500,
      labelLimit: 0,
      symbolOpacity: 1,
      title: null,
      columnPadding: 18,
      orient: "top",
    },
    text: { color: ink, fontSize: LABEL_SIZE },
    title: { color: ink, fontSize: LABEL_SIZE, fontWeight: 600, anchor: "start", offset: 10 },
  };
}
