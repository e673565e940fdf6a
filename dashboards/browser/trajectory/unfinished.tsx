import type { VNode } from "preact";
import { counted } from "../../../analysis/formats.ts";
import type { Listed } from "../../trajectory/types.ts";
import { Name } from "../parts.tsx";
import { href } from "../route.ts";
import { ask, POLL_MS } from "../source.ts";
import { cellWords } from "./heading.tsx";
import { useLoaded } from "./loading.ts";

/** Links to the trials that are under way, or that a killed runner left. Only for `view`. */
export function Unfinished({ startsOpen = false }: { startsOpen?: boolean }): VNode | null {
  const { value: trials = [] } = useLoaded(
    () => ask<Listed[]>("unfinished", {}),
    [],
    () => POLL_MS,
  );
  if (trials.length === 0) return null;
  return (
    <details class="unfinished" open={startsOpen || undefined}>
      <summary>{counted(trials.length, "trial")} begun and not finished</summary>
      <ul>
        {trials.map(({ run, info }) => (
          <li key={`${run}/${info.trial}`}>
            <a href={href("trajectory", { run, trial: info.trial, attempt: info.attempt })} data-row>
              <Name>{info.task ?? info.trial}</Name>
            </a>{" "}
            <span class="muted">
              <Name>{cellWords(info)}</Name>
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
