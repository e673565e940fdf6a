#!/bin/bash
cat >/app/weight.mjs <<'END'
const GRAMS = { g: 1, kg: 1000, lb: 453.59237 };

export function parseWeight(text) {
  const [, count = 1, amount, unit] = /^(?:(\d+) x )?(\d+(?:[.,]\d+)?) ?(g|kg|lb)$/.exec(text.toLowerCase());
  return Math.round(count * amount.replace(",", ".") * GRAMS[unit]);
}
END
