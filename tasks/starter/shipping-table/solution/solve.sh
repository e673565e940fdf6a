#!/bin/bash
cat >/app/rates.json <<'END'
{
  "home": { "countries": ["DE"], "bands": [[499, 390], [2000, 490], [5000, 690]], "perKilo": 80, "freeFrom": 5000, "express": 600 },
  "near": { "countries": ["AT", "NL", "FR"], "bands": [[1000, 890], [2999, 1290]], "perKilo": 150, "freeFrom": 12001, "express": 1100 },
  "far": { "countries": [], "bands": [[250, 1190], [2000, 2490]], "perKilo": null, "freeFrom": null, "express": null }
}
END
cat >/app/quote.mjs <<'END'
import { readFileSync } from "node:fs";

const rates = JSON.parse(readFileSync(new URL("rates.json", import.meta.url), "utf8"));

export function quote({ country, grams, value, express }) {
  if (grams <= 0) throw new RangeError("no weight");
  const zone = Object.values(rates).find(({ countries }) => countries.includes(country.toUpperCase())) ?? rates.far;
  if (express && zone.express === null) throw new RangeError("no express");
  const extra = express ? zone.express : 0;
  const band = zone.bands.find(([heaviest]) => grams <= heaviest);
  if (band) return (zone.freeFrom !== null && value >= zone.freeFrom ? 0 : band[1]) + extra;
  if (zone.perKilo === null) throw new RangeError("too heavy");
  const [heaviest, price] = zone.bands.at(-1);
  return price + Math.ceil((grams - heaviest) / 1000) * zone.perKilo + extra;
}
END
