import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { chunksOf } from "../results/stored/bytes.ts";
import { isStored, namesIn, openOrEmpty } from "../results/stored/open.ts";
import { InputError } from "../support/errors.ts";
import { inert } from "../support/inert.ts";

export async function printFiles(given: string[]): Promise<void> {
  const paths = given.map(asWritten);
  await pipeline(contentsOf(paths), process.stdout, { end: false }).catch((error) => {
    // A reader such as `head` has had enough.
    if (error.code !== "EPIPE") throw error;
  });
}

function* contentsOf(paths: string[]): Generator<string | Buffer> {
  for (const path of paths) {
    const [bytes, decoder] = [openOrEmpty(path), new StringDecoder()];
    try {
      // A pipe gets the exact bytes, and a terminal nothing that could steer it.
      for (const chunk of chunksOf(bytes)) yield process.stdout.isTTY ? inert(decoder.write(chunk)) : chunk;
    } finally {
      bytes.close();
    }
  }
}

function asWritten(given: string): string {
  const paths = namesIn(basename(given)).map((name) => join(dirname(given), name));
  const [path = given] = paths;
  if (paths.length > 1) throw new InputError(`${given} holds two files. Name one: ${paths.join(" or ")}.`);
  if (!isStored(path)) throw new InputError(`${given}: there is no such file.`);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${given}: it is a folder.`);
  return path;
}
