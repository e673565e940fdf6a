import { readFileSync, writeFileSync } from "node:fs";
import { commands } from "./table.mjs";

const [name, ...args] = process.argv.slice(2);
const bookmarks = new Map(Object.entries(JSON.parse(readFileSync("bookmarks.json", "utf8"))));
process.exitCode = (await import(commands[name])).run(bookmarks, args);
if (!process.exitCode) writeFileSync("bookmarks.json", JSON.stringify(Object.fromEntries(bookmarks)));
