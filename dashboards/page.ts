import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath } from "../support/package-path.ts";
import type { Dashboard } from "./dashboard.ts";
import { DARK, FONT, LIGHT, type Theme } from "./theme.ts";

/**
 * The whole front end as one document. With a dashboard it is a report, and may make no request at all. With none it
 * is the page of `view`, and may call its own server. `trajectories` come last, so that the first paint does not wait.
 */
export function pageHtml(dashboard?: Dashboard, trajectories = ""): string {
  const script = readFileSync(packagePath("dist/browser/main.js"), "utf8");
  const style = themeStyle() + readFileSync(packagePath("dist/browser/main.css"), "utf8");
  const only = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  const policy = [
    "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:",
    `style-src ${only(style)}; script-src ${only(script)}`,
    ...(dashboard ? [] : ["connect-src 'self'"]),
  ];
  const json = dashboard && JSON.stringify(dashboard).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<link rel="icon" href="data:,">
<title>harnessgrid</title>
<style>${style}</style>
</head>
<body>
<div id="app"></div>
<noscript>This page needs JavaScript.</noscript>
${json ? `<script type="application/json" id="dashboard">${json}</script>` : ""}
<script>${script}</script>
${trajectories}
</body>
</html>
`;
}

/** Charts and the page take their colours from the same themes. Paper is always light. */
function themeStyle(): string {
  const colours = (theme: Theme): string =>
    Object.entries(theme)
      .flatMap(([name, value]) => (typeof value === "string" ? `--${name}: ${value};` : []))
      .join(" ");
  const dark = `color-scheme: dark; ${colours(DARK)}`;
  return `:root { --font: ${FONT}; ${colours(LIGHT)} }
@media screen { :root[data-theme="dark"] { ${dark} } }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme]) { ${dark} } }
`;
}
