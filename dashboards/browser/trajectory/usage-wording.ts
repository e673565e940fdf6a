import { formatDuration } from "../../../analysis/formats.ts";
import { costWords, tokenWords } from "../../../analysis/usage-wording.ts";
import type { Mark } from "../../trajectory/types.ts";

export function replyWords(mark: Mark): string {
  const latency = mark.latency_ms !== undefined && formatDuration(mark.latency_ms);
  return [tokenWords(mark), costWords(mark), latency].filter(Boolean).join(" · ");
}

export function sizeWords(bytes: number): string {
  return bytes < 1000
    ? `${bytes} B`
    : bytes < 999_950
      ? `${(bytes / 1e3).toFixed(1)} kB`
      : `${(bytes / 1e6).toFixed(1)} MB`;
}
