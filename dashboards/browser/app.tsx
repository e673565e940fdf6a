import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted, formatCount } from "../../analysis/formats.ts";
import type { Summary } from "../../analysis/summary.ts";
import { scriptedWarning } from "../../analysis/wording.ts";
import { messageOf } from "../../support/errors.ts";
import { inert } from "../../support/inert.ts";
import type { Dashboard } from "../dashboard.ts";
import { shownCells } from "../shown-cells.ts";
import { DARK, LIGHT } from "../theme.ts";
import { KeyList, Switcher } from "./dialogs.tsx";
import { focusRow, useKeys } from "./keys.ts";
import { ComparePage } from "./pages/compare.tsx";
import { CostPage } from "./pages/cost.tsx";
import { FailuresPage } from "./pages/failures.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import type { PageProps } from "./pages/page.ts";
import { TasksPage } from "./pages/tasks.tsx";
import { Name, Tags } from "./parts.tsx";
import { href, setParams, useRoute } from "./route.ts";
import type { Source } from "./source.ts";
import { ThemeContext } from "./theme-context.ts";
import { TrajectoryView } from "./trajectory/panes.tsx";
import { SearchView } from "./trajectory/search.tsx";

const VIEWS = ["Overview", "Compare", "Cost", "Tasks", "Failures"];
const PAGES = new Map<string, (props: PageProps) => VNode | null>([
  ["compare", ComparePage],
  ["cost", CostPage],
  ["tasks", TasksPage],
  ["failures", FailuresPage],
  ["search", SearchView],
  ["trajectory", TrajectoryView],
]);

export function App({ source }: { source: Source }): VNode {
  const [{ dashboard, fault }, setState] = useState<{ dashboard?: Dashboard; fault?: string }>({});
  useLayoutEffect(() => {
    source.watch(
      (dashboard) => setState({ dashboard }),
      (fault) => setState((state) => ({ ...state, fault })),
    );
  }, [source]);
  const { page, params } = useRoute();
  const isDark = useDarkness(params.theme);
  const [dialog, setDialog] = useState<"keys" | "switcher" | null>(null);
  const views = source.isLive ? [...VIEWS, "Search"] : VIEWS;
  const switchTheme = (): void => setParams({ theme: isDark ? "light" : "dark" });
  const lastView = useRef(href("tasks"));
  if (page !== "trajectory") lastView.current = location.hash || href("overview");
  useKeys(
    {
      ...Object.fromEntries(views.map((name, at) => [at + 1, () => location.assign(href(name.toLowerCase()))])),
      ...(page === "trajectory" && { Escape: () => location.assign(lastView.current) }),
      ...{ j: () => focusRow(1), k: () => focusRow(-1), t: switchTheme },
      ...{ "/": () => setDialog("switcher"), "?": () => setDialog("keys") },
    },
    "fallback",
  );
  useLayoutEffect(() => scrollTo(0, 0), [page]);

  return (
    <ThemeContext.Provider value={isDark ? DARK : LIGHT}>
      <header class="top">
        <div>
          {dashboard && <Title summary={dashboard.summary} isLive={source.isLive && !fault} />}
          <div class="bar">
            <nav class="tabs" aria-label="Views">
              {views.map((name) => (
                <a
                  key={name}
                  href={href(name.toLowerCase())}
                  aria-current={name.toLowerCase() === page ? "page" : undefined}
                >
                  {name}
                </a>
              ))}
            </nav>
            <div class="tools">
              <button type="button" onClick={() => setDialog("keys")}>
                Keys
              </button>
              <button type="button" onClick={switchTheme}>
                {isDark ? "Light" : "Dark"}
              </button>
            </div>
          </div>
        </div>
      </header>
      <main class={page === "trajectory" ? "wide" : undefined}>
        {fault && (
          <p class="banner" role="alert">
            {inert(fault)} {dashboard && "These are the last results that it gave."}
          </p>
        )}
        {dashboard && <Page key={page} page={page} dashboard={dashboard} params={params} isLive={source.isLive} />}
        {!dashboard && !fault && <p class="empty">Reading the runs…</p>}
      </main>
      {dialog === "keys" && <KeyList onClose={() => setDialog(null)} />}
      {dialog === "switcher" && dashboard && (
        <Switcher summary={dashboard.summary} views={views} onClose={() => setDialog(null)} />
      )}
    </ThemeContext.Provider>
  );
}

function Page({ page, ...props }: PageProps & { page: string }): VNode {
  const [error] = useErrorBoundary();
  if (error) return <p role="alert">This view could not be shown: {messageOf(error)}</p>;
  const View = PAGES.get(page) ?? OverviewPage;
  const warning = scriptedWarning(props.dashboard.summary);
  return (
    <>
      {warning && (
        <p class="banner" role="note">
          {warning}
        </p>
      )}
      <View {...props} />
    </>
  );
}

function Title({ summary, isLive }: { summary: Summary; isLive: boolean }): VNode {
  const { runs, cells, scripted } = summary;
  const names = [...new Set(runs.map(({ name }) => name))];
  const title = names.length > 3 ? counted(runs.length, "run") : names.join(", ");
  useEffect(() => {
    document.title = `${scripted ? "[scripted] " : ""}${inert(title)} · harnessgrid`;
  }, [title, scripted]);
  const tasks = new Set(cells.flatMap((cell) => cell.tasks.map(({ task }) => task)));
  const [first, last] = [0, -1].map((end) =>
    runs
      .map((run) => run.created_at.slice(0, 10))
      .sort()
      .at(end),
  );
  const ended = summary.passed + summary.failed + summary.errors;
  const facts = [
    runs.length > 1 && counted(runs.length, "run"),
    counted(cells.length, "cell"),
    counted(tasks.size, "task"),
    (ended < summary.planned ? `${formatCount(ended)} of ` : "") + counted(summary.planned, "trial"),
    !summary.bill.imported && (first === last ? first : `${first} to ${last}`),
  ];
  return (
    <div class="title">
      <h1>
        <Name>{title}</Name>
      </h1>
      <Tags marks={[...new Set(shownCells(summary).flatMap(({ marks }) => marks))]} />
      {isLive && <span class="tag live">live</span>}
      <span class="muted facts">{facts.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

/** The URL's theme, or else the system's. */
function useDarkness(asked: string | undefined): boolean {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [prefersDark, setPrefersDark] = useState(query.matches);
  useEffect(() => query.addEventListener("change", () => setPrefersDark(query.matches)), [query]);
  const isDark = asked ? asked === "dark" : prefersDark;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  return isDark;
}
