import * as lib from "./lib/index.mjs";
import { withLast } from "./lib/partial.mjs";

const bare = withLast(lib.money, null, 3, false);

export const csv = (amounts) => amounts.map(bare).join(",");
export const aligned = (texts) => texts.map(withLast(lib.pad, 4, "_"));
