import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { counted, formatCount } from "../../../analysis/formats.ts";
import type { SearchField } from "../../../analysis/search.ts";
import { type Found, keyOf, type Searched } from "../../trajectory/types.ts";
import type { PageProps } from "../pages/page.ts";
import { Name, Tags } from "../parts.tsx";
import { href, hrefWith, setParams } from "../route.ts";
import { ask } from "../source.ts";
import { cellWords, StatusBadge } from "./heading.tsx";
import { useLoaded } from "./loading.ts";
import { Plain } from "./text.tsx";
import { Unfinished } from "./unfinished.tsx";

const FIELDS: Record<SearchField, string> = {
  system: "system prompt",
  user: "user message",
  agent: "reply",
  reasoning: "reasoning",
  call: "tool call",
  result: "tool result",
};
/** A page of results ends with the trial that takes it past this many. */
const ENOUGH = 200;

export function SearchView({ params, isLive }: PageProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!params.q) form.current?.querySelector("input")?.focus();
  }, []);
  if (!isLive) return <p class="ending">A report cannot be searched. harnessgrid view and harnessgrid search can.</p>;
  const search = (event: Event): void => {
    event.preventDefault();
    const fields = new FormData(form.current ?? undefined);
    setParams({ q: String(fields.get("q")), in: String(fields.get("in")), from: null });
    form.current?.querySelector("input")?.blur();
  };
  return (
    <div class="trajectory search">
      <h2>Search trajectories</h2>
      <form class="choices" ref={form} onSubmit={search}>
        <input
          key={params.q}
          name="q"
          type="search"
          aria-label="Text to find"
          placeholder="Text, in any letter case"
          maxLength={1000}
          defaultValue={params.q}
        />
        <select name="in" aria-label="Where to look" value={params.in ?? ""} onChange={search}>
          <option value="">everywhere</option>
          {Object.entries(FIELDS).map(([field, label]) => (
            <option key={field} value={field}>
              {label}
            </option>
          ))}
        </select>
        <button type="submit">Search</button>
      </form>
      {params.q ? (
        <Results key={hrefWith({ theme: null })} q={params.q} field={params.in} from={Number(params.from ?? 0)} />
      ) : (
        <Unfinished startsOpen />
      )}
    </div>
  );
}

function Results({ q, field, from }: { q: string; field: string | undefined; from: number }): VNode {
  const goesOn = (it?: Searched): boolean => !!it && it.done < it.total && it.found.length < ENOUGH;
  const { value, fault } = useLoaded<Searched>(
    async (previous, signal) => {
      const next = await ask<Searched>("search", { q, in: field, from: previous?.done ?? from }, signal);
      return { ...next, found: [...(previous?.found ?? []), ...next.found] };
    },
    [],
    (it) => (goesOn(it) ? 0 : undefined),
  );
  if (!value) return <p class={fault ? "fault" : "muted"}>{fault ?? "Searching…"}</p>;
  const { found, done, total } = value;
  const trials = [...Map.groupBy(found, ({ run, info }) => keyOf(run, info.trial, info.attempt))];
  const searched =
    from > 0 || done < total
      ? `trials ${formatCount(from + 1)}–${formatCount(done)} of ${formatCount(total)}`
      : counted(total, "trial");
  return (
    <>
      <p class="muted" role="status">
        {goesOn(value) && !fault ? "Searching" : "Searched"} {searched}: found in {formatCount(trials.length)}. {fault}
      </p>
      {trials.map(([key, matches]) => (
        <TrialMatches key={key} matches={matches} />
      ))}
      {!goesOn(value) && done < total && (
        <a class="onward" href={hrefWith({ from: done })}>
          Search the other {counted(total - done, "trial")}
        </a>
      )}
    </>
  );
}

function TrialMatches({ matches }: { matches: Found[] }): VNode | null {
  const [first] = matches;
  if (!first) return null;
  const { run, info } = first;
  const line = (text: string): string => text.replace(/[\n\t ]+/g, " ");
  return (
    <section class="matches">
      <h3>
        <Name>{info.task ?? info.trial}</Name> <StatusBadge info={info} />{" "}
        {info.scripted && <Tags marks={["scripted"]} />}{" "}
        <span class="muted">
          <Name>{cellWords(info)}</Name> · in <Name>{run}</Name>
        </span>
      </h3>
      {matches.map(({ step, field, before, match, after }, index) => (
        <a
          key={index}
          data-row
          href={href("trajectory", { run, trial: info.trial, attempt: info.attempt, step, find: match })}
        >
          <span class="muted">
            Step {step}, {FIELDS[field]}
          </span>
          <code>
            <Plain text={line(before)} />
            <mark>
              <Plain text={line(match)} />
            </mark>
            <Plain text={line(after)} />
          </code>
        </a>
      ))}
      {first.hasMore && <p class="muted">This trial has more matches. harnessgrid search lists them all.</p>}
    </section>
  );
}
