import { messageOf } from "../../support/errors.ts";
import type { Dashboard } from "../dashboard.ts";

const POLL_MS = 1000;

/** Where the results come from: the report's own file, or the server of `view`. */
export interface Source {
  isLive: boolean;
  /** Calls `onData` at first and after each change, and `onFault` with the cause while no fresh data can be had. */
  watch(onData: (dashboard: Dashboard) => void, onFault: (message: string) => void): void;
}

export function sourceOfPage(): Source {
  const embedded = document.getElementById("dashboard")?.textContent;
  return embedded ? { isLive: false, watch: (onData) => onData(JSON.parse(embedded)) } : { isLive: true, watch: poll };
}

const poll: Source["watch"] = async (onData, onFault) => {
  let shown: string | undefined;
  for (;;) {
    try {
      const version = await get("/api/version");
      if (version !== shown) onData(JSON.parse(await get("/api/data")));
      shown = version;
    } catch (error) {
      shown = undefined;
      onFault(error instanceof TypeError ? "harnessgrid view does not answer." : messageOf(error));
    }
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
};

async function get(path: string): Promise<string> {
  const response = await fetch(path, { cache: "no-store" });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}
