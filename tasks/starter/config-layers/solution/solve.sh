#!/bin/bash
cd /app
sed -i 's/=== "object"/& \&\& !Array.isArray(value)/; s/(!value)/(value === null)/; s/: value;/: structuredClone(value);/' merge.mjs
sed -i 's/{ \.\.\.defaults }/structuredClone(defaults)/; s|/_(\.)/|&g|; s/defaultAt/isSetting/; s|split("=")|split(/=(.*)/s)|' config.mjs
sed -i '/^function convert/,$d' text.mjs
cat >>text.mjs <<'END'
const isGroup = (value) => value?.constructor === Object;

export function isSetting(path) {
  const found = path.reduce((at, key) => (isGroup(at) && Object.hasOwn(at, key) ? at[key] : undefined), defaults);
  return found !== undefined && !isGroup(found);
}

function convert(text, example) {
  if (Array.isArray(example)) return text ? text.split(",") : [];
  if (typeof example === "string") return text;
  if (typeof example === "number" && /^\d+$/.test(text)) return Number(text);
  if (typeof example === "boolean" && /^(true|false)$/.test(text)) return text === "true";
  throw new Error(`Not a ${typeof example}: ${text}`);
}
END
