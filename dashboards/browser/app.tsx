import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { totalsLine } from "../../analysis/wording.ts";
import type { Dashboard } from "../dashboard.ts";
import { DARK, LIGHT } from "../theme.ts";
import { focusRow, useKeys } from "./keys.ts";
import { href, useRoute } from "./route.ts";
import type { Source } from "./source.ts";
import { ThemeContext } from "./theme-context.ts";
import { SearchView, TrajectoryView } from "./trajectory/index.tsx";

export function App({ source }: { source: Source }): VNode {
  const [{ dashboard, fault }, setState] = useState<{ dashboard?: Dashboard; fault?: string }>({});
  useEffect(() => {
    source.watch(
      (dashboard) => setState({ dashboard }),
      (fault) => setState((state) => ({ ...state, fault })),
    );
  }, [source]);
  const { page, params } = useRoute();
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  const isDark = params.theme ? params.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const Page = { trajectory: TrajectoryView, search: SearchView }[page];
  return (
    <ThemeContext.Provider value={isDark ? DARK : LIGHT}>
      <nav>
        <a href={href("overview")}>Overview</a> {source.isLive && <a href={href("search")}>Search</a>}
      </nav>
      {fault && <p role="alert">{fault}</p>}
      <main>
        {dashboard && Page && <Page dashboard={dashboard} params={params} isLive={source.isLive} />}
        {dashboard && !Page && <p class="totals">{totalsLine(dashboard.summary)}</p>}
      </main>
    </ThemeContext.Provider>
  );
}
