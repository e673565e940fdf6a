import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { EXTERNAL, leanLibraries, ON_DEMAND, refuseHiddenExports, withRequire } from "./build/libraries.mjs";
import { creditsOf, licencesOf } from "./build/licences.mjs";

rmSync("dist", { recursive: true, force: true });

// Splitting keeps each command's code behind its dynamic import, so that start-up loads only what is used.
const program = await build({
  entryPoints: { harnessgrid: "cli/main.ts", index: "api/index.ts", "json-schemas": "cli/json-schemas.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: EXTERNAL,
  plugins: [leanLibraries],
  // V8 checks a literal's Unicode properties as it reads the file, even in code that never runs.
  supported: { "regexp-set-notation": false, "regexp-unicode-property-escapes": false },
  // Names and short lines stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 160,
  legalComments: "none",
  metafile: true,
  write: false,
});
refuseHiddenExports(program.metafile);
mkdirSync("dist");
for (const { path, text } of program.outputFiles) {
  writeFileSync(path, withRequire(text), { mode: text.startsWith("#!") ? 0o777 : 0o666 });
}

// As a dependency, ssh2 would compile two optional add-ons at every install.
const onDemand = await build({
  entryPoints: Object.fromEntries(ON_DEMAND.map((name) => [name, name])),
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  external: ["cpu-features", "*.node"],
  minifyWhitespace: true,
  metafile: true,
});

const { jsonSchemas } = await import("./dist/json-schemas.js");
mkdirSync("dist/schemas");
for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}

// The front end, which a page inlines: main.js, and main.css from the style sheets that it imports.
const page = await build({
  entryPoints: ["dashboards/browser/main.tsx"],
  outdir: "dist/browser",
  bundle: true,
  minify: true,
  target: "es2023",
  metafile: true,
});
appendFileSync("dist/browser/main.js", creditsOf(page.metafile));

writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licencesOf([program.metafile, onDemand.metafile, page.metafile]));
