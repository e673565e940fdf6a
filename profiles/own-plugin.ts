// A user's own plugin of the built-in harness. It is bundled here and not run, so reading a profile runs no code.
import { createRequire } from "node:module";
import { basename, dirname, resolve } from "node:path";
import type { BuildFailure } from "esbuild";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";

/** A CommonJS dependency reaches Node's own modules through `require`, which a module lacks. */
const REQUIRE = 'const require = (await import("node:module")).createRequire("/");';

export function isPluginFile(key: string): boolean {
  return /[/\\]|\.[cm]?[jt]s$/.test(key);
}

/** The file and all that it imports, as one module that is the same wherever the files lie. */
export function bundlePlugin(file: string): string {
  readTextFile(file);
  const { buildSync } = createRequire(import.meta.url)("esbuild") as typeof import("esbuild");
  try {
    const { outputFiles, metafile } = buildSync({
      entryPoints: [`./${basename(file)}`],
      absWorkingDir: dirname(file),
      bundle: true,
      write: false,
      metafile: true,
      format: "esm",
      platform: "node",
      target: "node20",
      tsconfigRaw: {},
      // Otherwise each module's path is in the bundle, and a comment would count as an edit.
      minify: true,
      keepNames: true,
      legalComments: "none",
      banner: { js: REQUIRE },
      logLevel: "silent",
    });
    if (Object.values(metafile.outputs)[0]?.exports.includes("default") && outputFiles[0]) return outputFiles[0].text;
  } catch (error) {
    const [fault] = (error as Partial<BuildFailure>).errors ?? [];
    if (!fault) throw error;
    const { location: at, text } = fault;
    throw new InputError(`${at ? `${resolve(dirname(file), at.file)}:${at.line}:${at.column + 1}` : file}: ${text}`);
  }
  throw new InputError(`${file}: a plugin is the file's default export, and it has none.`);
}
