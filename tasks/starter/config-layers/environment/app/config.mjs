import { defaults } from "./defaults.mjs";
import { merge } from "./merge.mjs";
import { defaultAt, layerOf } from "./text.mjs";

const camel = (word) => word.toLowerCase().replace(/_(.)/, (_, letter) => letter.toUpperCase());

export function loadConfig({ file = {}, env = {}, args = [] } = {}) {
  const config = merge({ ...defaults }, file);
  for (const [name, text] of Object.entries(env)) {
    const path = name.slice(4).split("__").map(camel);
    if (name.startsWith("APP_") && defaultAt(path)) merge(config, layerOf(path, text));
  }
  for (const arg of args) {
    const [name, text] = arg.slice(2).split("=");
    if (!defaultAt(name.split("."))) throw new Error(`Unknown setting: ${name}`);
    merge(config, layerOf(name.split("."), text));
  }
  return config;
}
