import type { Part } from "./figure.ts";

export interface MoneyScale {
  channel: Part;
  /** How far along the axis an amount lies, from 0 to 1. */
  share: (amount: number) => number;
}

/** A position channel from zero. */
export function moneyChannel(title: string): Part {
  return {
    type: "quantitative",
    scale: { nice: 5 },
    axis: { title, format: ",.12~r", tickCount: 5, labelOverlap: true },
  };
}

/** Logarithmic when the costs span more than fourfold and none is zero. */
export function moneyScale(amounts: number[], subject: string, currency: string): MoneyScale {
  const [least, most] = [Math.min(...amounts), Math.max(...amounts)];
  if (least === 0 || most <= least * 4) {
    const end = most * 1.15 || 1;
    const scale = { domain: [0, end], nice: false };
    return { channel: { ...moneyChannel(`${subject} (${currency})`), scale }, share: (amount) => amount / end };
  }
  // The front is on the left, and its names need room.
  const [start, end] = [least / (most / least) ** 0.24, most * 1.2];
  const steps = end / start > 1000 ? [1] : end / start > 15 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const decades = Array.from(
    { length: Math.log10(end / start) + 2 },
    (_, index) => Math.floor(Math.log10(start)) + index,
  );
  const ticks = decades.flatMap((decade) => steps.map((step) => Number(`${step}e${decade}`)));
  const { type, axis } = moneyChannel(`${subject} (${currency}, log scale)`);
  return {
    channel: {
      type,
      scale: { type: "log", domain: [start, end], nice: false },
      axis: { ...(axis as Part), tickCount: 100, values: ticks.filter((tick) => start <= tick && tick <= end) },
    },
    share: (amount) => Math.log(amount / start) / Math.log(end / start),
  };
}
