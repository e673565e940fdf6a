import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

/** The suppliers' records, each a weight as they wrote it and as our scales read it. */
export const records = JSON.parse(gunzipSync(readFileSync(new URL("feed.json.gz", import.meta.url))));
