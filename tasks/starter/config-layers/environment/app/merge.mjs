const isObject = (value) => typeof value === "object";

export function merge(base, layer) {
  for (const [key, value] of Object.entries(layer)) {
    if (!value) continue;
    base[key] = isObject(value) && isObject(base[key]) ? merge(base[key], value) : value;
  }
  return base;
}
