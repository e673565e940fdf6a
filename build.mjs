import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

// Splitting keeps each command's code behind its dynamic import, so that start-up loads only what is used.
await build({
  entryPoints: { harnessgrid: "cli/main.ts", index: "api/index.ts", "json-schemas": "cli/json-schemas.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  sourcemap: true,
});

const { jsonSchemas } = await import("./dist/json-schemas.js");
mkdirSync("dist/schemas");
for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}

// The front end, which a page inlines: main.js, and main.css from the style sheets that it imports.
await build({
  entryPoints: ["dashboards/browser/main.tsx"],
  outdir: "dist/browser",
  bundle: true,
  minify: true,
  target: "es2023",
  banner: {
    js: "/* Holds Vega and Vega-Lite (BSD-3-Clause, UW Interactive Data Lab), D3 (ISC), Preact and big.js (MIT). */",
  },
});
