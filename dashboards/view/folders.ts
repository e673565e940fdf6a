import { lstatSync } from "node:fs";
import { join } from "node:path";
import { LOGS } from "../../results/columns.ts";
import { logPath } from "../../results/run-folder.ts";
import { readRuns } from "../../results/runs.ts";
import { shardsIn } from "../../results/shards.ts";
import { placesOf } from "../../results/stored/open.ts";
import { InputError } from "../../support/errors.ts";
import { RunIndex } from "../trajectory/run-index.ts";

/** The folders being viewed: the runs that were named, and their shards as they appear. */
export class Folders {
  readonly #dirs: string[];
  #known = { list: "", indexes: [] as RunIndex[] };

  constructor(dirs: string[]) {
    this.#dirs = dirs;
  }

  /** Changes whenever a manifest or a log does. A link among them could lead out of the run, and is refused. */
  stamp(): string {
    const files = this.#list().flatMap((dir) => [
      join(dir, "run.json"),
      ...LOGS.flatMap((log) => placesOf(logPath(dir, log))),
    ]);
    const stamps = files.map((file) => {
      const stats = lstatSync(file, { throwIfNoEntry: false });
      if (stats && !stats.isFile()) throw refusal(file);
      return `${stats?.size}-${stats?.mtimeMs}`;
    });
    return stamps.join();
  }

  /** Each is up to date. */
  indexes(): RunIndex[] {
    this.stamp();
    const list = JSON.stringify(this.#list());
    if (list !== this.#known.list)
      this.#known = { list, indexes: readRuns(this.#dirs).map((run) => new RunIndex(run)) };
    return this.#known.indexes.map((index) => index.refresh());
  }

  #list(): string[] {
    return this.#dirs.flatMap((dir) => {
      const shards = shardsIn(dir);
      const link = shards?.find((shard) => lstatSync(shard).isSymbolicLink());
      if (link) throw refusal(link);
      return shards ?? dir;
    });
  }
}

function refusal(path: string): InputError {
  return new InputError(`${path}: view reads only plain files, and follows no link.`);
}
