// What stands beside the steps: the verifier's output, the files changed and the harness's own log.
import { structuredPatch } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, formatCount } from "../../../analysis/formats.ts";
import type { Change, Changes } from "../../../results/changes.ts";
import type { AttemptInfo, KeptFile, Place } from "../../trajectory/types.ts";
import { Name } from "../parts.tsx";
import { useLoaded } from "./loading.ts";
import type { TrajectorySource } from "./source.ts";
import { Folded, Plain } from "./text.tsx";
import { sizeWords } from "./usage-wording.ts";

const SIGNS = { added: "+", modified: "~", deleted: "−" };
const DIFF = { context: 3, timeout: 500 };
const PORTION = 300;

interface EvidenceProps {
  source: TrajectorySource;
  place: Place;
  info: AttemptInfo;
  /** There is room beside the steps, so it starts open. */
  hasRoom: boolean;
}

export function EvidencePanel({ source, place, info, hasRoom }: EvidenceProps): VNode {
  const { value, fault } = useLoaded(() => source.evidence(place), [info.status, info.regraded_by]);
  if (!value) return <aside class="evidence muted">{fault}</aside>;
  const { verifier, logs, changes } = value;
  const absent = (what: string): VNode => <p class="muted">{info.status ? what : "Nothing yet."}</p>;
  const rewards = Object.entries(info.rewards ?? {}).map(([name, reward]) => `${name} ${reward}`);
  return (
    <aside class="evidence">
      <Section title="Verifier" startsOpen={hasRoom}>
        {rewards.length > 1 && (
          <p>
            <Name>{rewards.join(" · ")}</Name>
          </p>
        )}
        {verifier.length > 0 ? <Files files={verifier} /> : absent("No output of the verifier is on record.")}
      </Section>
      <Section title="Files changed" startsOpen={hasRoom}>
        {changes ? <ChangeList changes={changes} /> : absent(value.fault ?? "They are not on record.")}
      </Section>
      {logs.length > 0 && (
        <Section title="Harness log" startsOpen={false}>
          <Files files={logs} />
        </Section>
      )}
    </aside>
  );
}

interface SectionProps {
  title: ComponentChildren;
  note?: string;
  startsOpen: boolean;
  children: ComponentChildren;
}

/** What it holds is built only while it is open. */
function Section({ title, note, startsOpen, children }: SectionProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title} {note && <span class="muted">{note}</span>}
      </summary>
      {isOpen && children}
    </details>
  );
}

function Files({ files }: { files: KeptFile[] }): VNode {
  const first = files.findIndex(({ bytes }) => bytes > 0);
  return (
    <>
      {files.map(({ name, bytes, text }, index) => (
        <Section
          key={name}
          title={<Name>{name.replace("verifier/", "")}</Name>}
          note={sizeWords(bytes)}
          startsOpen={index === first}
        >
          {text ? <Folded text={text} lines={42} /> : <p class="muted">{text === null ? "Not text." : "Empty."}</p>}
        </Section>
      ))}
    </>
  );
}

function ChangeList({ changes: { workdir, files, unlisted, gaps } }: { changes: Changes<string> }): VNode {
  const prefix = workdir.endsWith("/") ? workdir : `${workdir}/`;
  const inside = files.filter(({ path }) => path.startsWith(prefix));
  const outside = files.filter(({ path }) => !path.startsWith(prefix));
  const rows = (list: Change<string>[], cut: number): VNode => (
    <Portions
      items={list}
      row={(it) => (
        <ChangeRow key={it.path} change={it} name={it.path.slice(cut)} startsOpen={inside.length <= 3 && cut > 0} />
      )}
    />
  );
  return (
    <>
      {unlisted !== null && (
        <p class="muted">
          {inside.length > 0 ? "In" : "None in"} <Name>{workdir}</Name>
        </p>
      )}
      {rows(inside, prefix.length)}
      {outside.length > 0 && (
        <Section title="Elsewhere" note={formatCount(outside.length)} startsOpen={false}>
          {rows(outside, 0)}
        </Section>
      )}
      {unlisted !== 0 && (
        <p class="muted">
          {unlisted === null ? "They could not be listed." : `${counted(unlisted, "more change")} not listed.`}
        </p>
      )}
      {gaps.length > 0 && (
        <p class="muted">
          This is not all that the agent left: <Name>{gaps.join("; ")}</Name>.
        </p>
      )}
    </>
  );
}

function ChangeRow({ change, name, startsOpen }: { change: Change<string>; name: string; startsOpen: boolean }): VNode {
  const { type, size = 0, target } = change;
  const title = (
    <>
      <span class={`sign ${change.change}`} role="img" aria-label={change.change}>
        {SIGNS[change.change]}
      </span>
      <Name>{type === "directory" ? `${name}/` : target === undefined ? name : `${name} → ${target}`}</Name>
    </>
  );
  const note = change.change !== "deleted" && type === "file" ? sizeWords(size) : "";
  if (!(change.change === "deleted" ? change.before : change.after)) {
    return (
      <div class="unopened">
        {title} <span class="muted">{note}</span>
      </div>
    );
  }
  return (
    <Section title={title} note={note} startsOpen={startsOpen}>
      <Difference change={change} />
    </Section>
  );
}

function Difference({ change: { change, before, after = "" } }: { change: Change<string> }): VNode {
  const lines = useMemo(() => {
    const patch = change === "modified" && before !== undefined && structuredPatch("", "", before, after, "", "", DIFF);
    return patch ? patch.hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]) : undefined;
  }, [change, before, after]);
  if (lines?.length === 0) return <p class="muted">Its content is the same.</p>;
  if (!lines) {
    return (
      <>
        {change === "modified" && <p class="muted">As the agent left it. No difference can be shown.</p>}
        <Folded text={after || before || ""} lines={24} />
      </>
    );
  }
  const row = (line: string, index: number): VNode => (
    <div key={index} class={{ "+": "added", "-": "deleted", "@": "muted" }[line.charAt(0)]}>
      <Plain text={line} />
    </div>
  );
  return (
    <div class="text code diff">
      <Portions items={lines} row={row} />
    </div>
  );
}

function Portions<Item>({ items, row }: { items: Item[]; row: (item: Item, index: number) => VNode }): VNode {
  const [count, setCount] = useState(PORTION);
  return (
    <>
      {items.slice(0, count).map(row)}
      {items.length > count && (
        <button type="button" class="fold" onClick={() => setCount(count + PORTION)}>
          {formatCount(items.length - count)} more
        </button>
      )}
    </>
  );
}
