import { messageOf } from "../../support/errors.ts";
import type { Dashboard } from "../dashboard.ts";

export const POLL_MS = 1000;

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
      const version = await ask<string>("version");
      if (version !== shown) onData(await ask<Dashboard>("data"));
      shown = version;
    } catch (error) {
      shown = undefined;
      onFault(messageOf(error));
    }
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
};

/** Asks the server of `view`. The path is relative, since the page's own holds the token. */
export async function ask<Answer>(
  route: string,
  query: Record<string, string | number | undefined> = {},
  signal?: AbortSignal,
): Promise<Answer> {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  const response = await fetch(`api/${route}?${new URLSearchParams(given)}`, { signal }).catch(() => {
    throw new Error("harnessgrid view does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
