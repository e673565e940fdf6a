// The peers take most of the time, so while tuning our side their last figures can stand in for them.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { sha256 } from "../../adapters/install/cache.ts";
import { cachePath } from "../../support/package-path.ts";

/** Measures a peer and saves the result under `name`. */
export type Peer = <Figures>(name: string, measure: () => Promise<Figures>) => Promise<Figures>;

export function savedFigures(scope: string, reuse: boolean): Peer {
  return async (name, measure) => {
    const file = cachePath("bench", "figures", `${sha256(`${scope} ${name}`).slice(0, 16)}.json`);
    if (reuse && existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
    const figures = await measure();
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(figures));
    return figures;
  };
}
