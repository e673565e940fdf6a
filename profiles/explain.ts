import type { Stack } from "./layers.ts";
import { type Origins, resolveStack } from "./load.ts";
import type { Profile } from "./types.ts";

export interface Explained {
  /** A path, such as `plugins.shell.timeout_sec`. */
  setting: string;
  value: unknown;
  /** The layer's label, several for what layers add to, or `default`. */
  set_by: string;
}

/** Every value of a profile. Of what may be secret, only the names. */
export function explain(stack: Stack): { profile: Profile; values: Explained[] } {
  const origins: Origins = new Map();
  const profile = resolveStack(stack, origins);
  const { base, effort, temperature, top_p, limits, plugins, instructions, skills = [], mcp_servers = [] } = profile;
  const cost = limits.cost && `${limits.cost.amount} ${limits.cost.currency}`;
  const under = (prefix: string, table: object): [string, unknown][] =>
    Object.entries(table).map(([key, value]) => [`${prefix}.${key}`, value]);
  const wentOff = [...origins.keys()].filter(
    (path) => /^plugins\.[^.]+$/.test(path) && !plugins.some(({ id }) => path === `plugins.${id}`),
  );
  const entries: [string, unknown][] = [
    ...Object.entries({ base, effort, temperature, top_p, instructions }),
    ...under("limits", { ...limits, cost }),
    ...plugins.flatMap(({ id, config }): [string, unknown][] => [
      [`plugins.${id}`, true],
      ...under(`plugins.${id}`, config),
    ]),
    ...wentOff.map((path): [string, unknown] => [path, false]),
    ...under("skills", Object.fromEntries(skills.map(({ name, files }) => [name, files.map(({ path }) => path)]))),
    ...under("mcp_servers", Object.fromEntries(mcp_servers.map(({ name, transport }) => [name, transport]))),
    ...Object.entries(profile.harnesses ?? {}).flatMap(([name, options]): [string, unknown][] => {
      const { env, patches } = options;
      const shown = { ...options, env: env && Object.keys(env), patches: patches?.map((it) => it.name) };
      return Object.keys(options).length > 0 ? under(`harnesses.${name}`, shown) : [[`harnesses.${name}`, {}]];
    }),
  ];
  const values = entries
    .filter(([, value]) => value !== undefined)
    .map(([setting, value]) => ({ setting, value, set_by: origins.get(setting) ?? "default" }));
  return { profile, values };
}
