// All state lives in the URL's fragment, as #/page?name=value.
import { useEffect, useState } from "preact/hooks";

export type Params = Record<string, string | undefined>;
type Changes = Record<string, string | number | null | undefined>;

export interface Route {
  page: string;
  params: Params;
}

function currentRoute(): Route {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page: page || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

/** A link to a page. Empty values are left out, and the reader's theme comes along. */
export function href(page: string, params: Changes = {}): string {
  const all = Object.entries({ theme: currentRoute().params.theme, ...params });
  const query = new URLSearchParams(all.flatMap(([name, value]) => ((value ?? "") === "" ? [] : [[name, `${value}`]])));
  return `#/${page}${query.size > 0 ? `?${query}` : ""}`;
}

/** A link to the present page with some of its state changed. */
export function hrefWith(changes: Changes): string {
  const { page, params } = currentRoute();
  return href(page, { ...params, ...changes });
}

/** Changes the present page's state without adding to the history. */
export function setParams(changes: Changes): void {
  location.replace(hrefWith(changes));
}

export function trialHref(run: string, trial: string, step?: number | null): string {
  return href("trajectory", { run, trial, step });
}
