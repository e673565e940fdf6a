import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Place, RawRequest } from "../../trajectory/types.ts";
import { saveFile } from "../save-file.ts";
import { useLoaded } from "./loading.ts";
import type { TrajectorySource } from "./source.ts";
import { Folded } from "./text.tsx";

interface RawRequestProps {
  source: TrajectorySource;
  place: Place;
  request: number;
}

export function RawRequestBox({ source, place, request }: RawRequestProps): VNode {
  const { value, fault } = useLoaded<RawRequest>((_, signal) => source.request(place, request, signal), [request]);
  const [showsSent, setShowsSent] = useState(false);
  const shown = (showsSent && value?.sent) || value?.received;
  const text = useMemo(() => {
    if (!shown) return "";
    const headers = Object.entries(shown.headers).map(([name, it]) => `${name}: ${it}\n`);
    return `POST ${shown.path}\n${headers.join("")}\n${JSON.stringify(JSON.parse(shown.body), null, 2)}`;
  }, [shown]);
  if (!value || !shown) return <p class="muted raw">{fault ?? "Rebuilding the request…"}</p>;

  const save = (): void =>
    saveFile(`request-${request}.json`, new Blob([shown.body], { type: "application/octet-stream" }));
  return (
    <div class="call raw">
      <h3>
        Request {request}
        {value.sent && (
          <select aria-label="Which form" onChange={(event) => setShowsSent(event.currentTarget.selectedIndex === 1)}>
            <option>as the harness sent it</option>
            <option>as the provider got it</option>
          </select>
        )}
        <button type="button" onClick={save}>
          Save exact bytes
        </button>
      </h3>
      <Folded text={text} lines={600} />
    </div>
  );
}
