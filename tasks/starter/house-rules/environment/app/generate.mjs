import { readdirSync, writeFileSync } from "node:fs";

const files = readdirSync(new URL("commands", import.meta.url)).sort();
const rows = files.map((file) => `  ${file.replace(".mjs", "")}: "./commands/${file}",\n`);
writeFileSync(new URL("table.mjs", import.meta.url), `export const commands = {\n${rows.join("")}};\n`);
