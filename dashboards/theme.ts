import type { Config } from "vega-lite";

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif';
export const LABEL_SIZE = 12;

/** Each single colour is also a CSS variable of the same name. */
export interface Theme {
  paper: string;
  /** A shade off the paper, for code, controls and table heads. */
  panel: string;
  ink: string;
  muted: string;
  rule: string;
  /** For links and focus. */
  accent: string;
  passed: string;
  failed: string;
  /** For errors and warnings. */
  alert: string;
  /** Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat what they say. */
  series: [string, ...string[]];
  /** From none to all, in one hue and ordered by lightness. The first three take `ink` as text, the rest `paper`. */
  ramp: string[];
}

export const LIGHT: Theme = {
  paper: "#ffffff",
  panel: "#f5f7f9",
  accent: "#0b63a8",
  passed: "#0072b2",
  failed: "#d55e00",
  ink: "#1b1f24",
  muted: "#59636e",
  rule: "#e1e5ea",
  alert: "#b34700",
  series: ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#1b1f24"],
  ramp: ["#e4e9ef", "#b3d1ea", "#74abd6", "#2c74b0", "#0b4178"],
};

export const DARK: Theme = {
  paper: "#111418",
  panel: "#1a1f26",
  accent: "#74bdf2",
  passed: "#56b4e9",
  failed: "#f08a3c",
  ink: "#e8ecf1",
  muted: "#9aa5b1",
  rule: "#2b323b",
  alert: "#ffa94d",
  series: ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#e8ecf1"],
  ramp: ["#262d36", "#24486b", "#2d6a9f", "#5fa3d8", "#b5dcfa"],
};

export function chartConfig({ ink, muted, rule, alert }: Theme): Config {
  const guide = { labelColor: muted, labelFontSize: LABEL_SIZE, titleColor: ink, titleFontSize: LABEL_SIZE };
  return {
    font: FONT,
    background: "transparent",
    view: { stroke: null },
    axis: {
      ...guide,
      titleFontWeight: 500,
      titlePadding: 10,
      labelPadding: 6,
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
    },
    text: { color: ink, fontSize: LABEL_SIZE },
    title: { color: alert, fontSize: LABEL_SIZE, fontWeight: 700, anchor: "start", offset: 10 },
  };
}
