// Libraries are bundled, because Node takes longer to find and load their hundreds of files than most commands take.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** What users install: binaries, and what only some of them need. `canvas` is an option of Vega's that nothing uses. */
export const EXTERNAL = [
  "@duckdb/node-bindings",
  "@kubernetes/client-node",
  "canvas",
  "esbuild",
  "fs-native-extensions",
];

/** Each gets a file of its own, which is read at its first use. Most commands use none of them. */
export const ON_DEMAND = ["ignore", "picomatch", "ssh2", "string-width"];

const REQUIRE = 'import{createRequire as requireAt}from"node:module";const require=requireAt(import.meta.url);';

/** A CommonJS library reaches Node's own modules through `require`, which a module lacks. Only one chunk refers to it. */
export function withRequire(code) {
  return /typeof\s+require\b/.test(code) ? code.replace(/^(#!.*\n)?/, `$1${REQUIRE}\n`) : code;
}

const LEFT_OUT = `
  function leftOut() { throw new Error("The build leaves this part of dockerode out. See build/libraries.mjs."); }
  module.exports = Object.assign(leftOut, { followProgress: leftOut, pack: leftOut });`;

/** A module whose default export stands in for the function that `loading` gives, and for its members. */
function onDemand(loading) {
  return `export default new Proxy((...args) => ${loading}(...args), { get: (_, key) => ${loading}[key] });`;
}

/** Imports, by importer and name, whose module is replaced. `real` is the path of that module, quoted. */
const REPLACED = [
  // Images are built by Docker's own program, so dockerode needs no gRPC, protobuf or tar.
  { importer: /dockerode.lib/, name: /^(\.\/session|\.\/buildkit|tar-fs)$/, by: () => LEFT_OUT },
  // Only for an ssh:// engine.
  {
    importer: /docker-modem.lib/,
    name: /^\.\/ssh$/,
    by: (real) => `module.exports = (...args) => require(${real})(...args);`,
  },
  { name: /^string-width$/, by: () => onDemand('require("./string-width.cjs").default') },
  { name: /^ignore$/, by: () => onDemand('require("./ignore.cjs")') },
  { name: /^picomatch$/, by: () => onDemand('require("./picomatch.cjs")') },
  // Its build for Node is CommonJS, which is slower to load, and prints to stdout when LOG_STREAM or LOG_TOKENS is set.
  { name: /^yaml$/, by: (real) => `export * from ${real.replace(/dist(?=\W+index\.js"$)/, "browser")};` },
  // Node's own streams have all that this copy of them is used for.
  { importer: /docker-modem.lib/, name: /^readable-stream$/, by: () => 'module.exports = require("node:stream");' },
  // Messages are in English, which zod imports by itself.
  { importer: /zod.v4/, name: /locales\/index\.js$/, by: () => "export {};" },
  // See `refuseHiddenExports`.
  {
    name: /^(undici|@duckdb\/node-api)$/,
    by: (real) => `export { ${Object.keys(require(JSON.parse(real)))} } from ${real};`,
  },
];

export const leanLibraries = {
  name: "lean-libraries",
  setup(build) {
    build.onResolve({ filter: /^ssh2$/ }, () => ({ path: "./ssh2.cjs", external: true }));
    build.onResolve({ filter: /\.cjs$/, namespace: "lean" }, ({ path }) => ({ path, external: true }));
    for (const { importer = /./, name, by } of REPLACED) {
      build.onResolve({ filter: name }, async ({ path, kind, resolveDir, pluginData, importer: from }) => {
        if (pluginData || !importer.test(from)) return undefined;
        const real = await build.resolve(path, { kind, resolveDir, pluginData: "real" });
        if (real.errors.length > 0) return { errors: real.errors };
        return {
          path: real.path.replace(process.cwd(), "."),
          namespace: "lean",
          pluginData: by(JSON.stringify(real.path)),
        };
      });
    }
    build.onLoad({ filter: /./, namespace: "lean" }, ({ pluginData }) => ({ contents: pluginData, resolveDir: "." }));
  },
};

/** Once bundled, `import()` of a CommonJS package gives only `default`, though its types and Node itself give more. */
export function refuseHiddenExports({ inputs, outputs }) {
  const hidden = Object.values(outputs).find(({ entryPoint }) => inputs[entryPoint]?.format === "cjs");
  if (hidden) throw new Error(`${hidden.entryPoint} is CommonJS. Name its exports in build/libraries.mjs.`);
}
