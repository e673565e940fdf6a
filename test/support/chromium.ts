import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const CHROMIUM = process.env.PATH.split(delimiter)
  .flatMap((dir) => ["chromium", "google-chrome"].map((name) => join(dir, name)))
  .find(existsSync);

export const launchChromium = () => chromium.launch({ executablePath: CHROMIUM });
