// From the keeper's image to a folder that `main` can mount: in each pod, or once for each node.
import { hash } from "node:crypto";
import { quote } from "../quote.ts";
import type { KeeperImage } from "./registry.ts";

/** Where the container that fills the node's cache has it. */
export const NODE_CACHE = "/node-cache";
const UNUSED_DAYS = 7;

/** Lines for BusyBox's shell that put each of the image's folders at its own path below `$root`. */
export function copySteps({ copies }: KeeperImage): string[] {
  return copies.map(({ from, folder, name }) => {
    return `mkdir -p "$root"${quote(folder)}; cp -a ${quote(from)} "$root"${quote(`${folder}/${name}`)}`;
  });
}

/** The folder of the node's cache that holds this image's files, laid out as these copies ask. */
export function cacheEntry({ reference, copies }: KeeperImage): string {
  return `harnessgrid-${hash("sha256", JSON.stringify([reference, copies])).slice(0, 32)}`;
}

/** Entries come and go by a rename, so pods that race each copy, and none sees half of one. */
export function fillCache(keeper: KeeperImage): string {
  const entry = cacheEntry(keeper);
  return `set -e; cd ${NODE_CACHE}
    touch -c ${entry}; [ ! -d ${entry} ] || exit 0
    root=harnessgrid-part-$(hostname)
    for old in $(find . -maxdepth 1 -name 'harnessgrid-*' -mtime +${UNUSED_DAYS}); do mv -T $old $root && rm -rf $root; done
    ${copySteps(keeper).join("\n")}
    sync -f $root; mv -T $root ${entry} || { rm -rf $root; [ -d ${entry} ]; }`;
}
