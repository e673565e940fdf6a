import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, formatCount } from "../../../analysis/formats.ts";
import type { Drop } from "../../trajectory/marks.ts";
import type { AttemptInfo, Place, ShownCall, ShownStep } from "../../trajectory/types.ts";
import { Name } from "../parts.tsx";
import { useLoaded } from "./loading.ts";
import { RawRequestBox } from "./raw-request.tsx";
import type { TrajectorySource } from "./source.ts";
import { Folded } from "./text.tsx";
import { replyWords } from "./usage-wording.ts";

const ROLES = { system: "System", user: "User", agent: "Agent" };
/** How many lines each role's text shows at first. */
const LINES = { system: 4, user: 15, agent: 30 };
const MOST_INNER = 100;

interface StepProps {
  source: TrajectorySource;
  place: Place;
  info: AttemptInfo;
  step: ShownStep;
  drop: Drop | undefined;
  link: string;
  isCurrent: boolean;
  /** What a search found in it. */
  find: string | undefined;
}

interface Folding {
  find: string | undefined;
  onUnfold(): void;
}

export function StepCard({ source, place, info, step: brief, drop, link, isCurrent, find }: StepProps): VNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const [showsRequest, setShowsRequest] = useState(false);
  const wantsWhole = isUnfolded || find !== undefined;
  const answered = brief.calls?.filter(({ result }) => result !== null).length;
  const whole = useLoaded(
    async () => (wantsWhole ? source.wholeStep(place, brief.step) : null),
    [wantsWhole, answered],
  );
  const { step, role, side, text, reasoning, calls = [], observation, error, truncated, request } = brief;
  const full = whole.value ?? brief;
  const folding = { find, onUnfold: () => setUnfolded(true) };
  const isLabelled = step === info.label_step;
  const suspicions = info.suspicions?.filter((it) => it.step === step) ?? [];
  const classes = ["step", role, side !== undefined && "side", isLabelled && "labelled"];
  return (
    <article
      class={classes.filter(Boolean).join(" ")}
      data-step={step}
      tabindex={-1}
      aria-current={isCurrent && "step"}
    >
      <header>
        <a class="number" href={link} aria-label={`Step ${step}`}>
          {step}
        </a>
        <strong>{ROLES[role]}</strong>
        {side !== undefined && (
          <span class="badge">
            side: <Name>{side}</Name>
          </span>
        )}
        {isLabelled && <span class="badge bad">{info.label}</span>}
        {suspicions.map(({ kind }) => (
          <span key={kind} class="badge warn">
            suspicious: {kind}
          </span>
        ))}
        {truncated && <span class="badge warn">hit its cap on output</span>}
        <span class="figures">
          {replyWords(brief)}
          {role === "agent" && request !== undefined && (
            <button type="button" aria-expanded={showsRequest} onClick={() => setShowsRequest(!showsRequest)}>
              Raw request
            </button>
          )}
        </span>
      </header>
      {drop && <DropNote drop={drop} />}
      {showsRequest && request !== undefined && <RawRequestBox source={source} place={place} request={request} />}
      {reasoning && (
        <div class="reasoning">
          <h3>Reasoning</h3>
          <Folded text={full.reasoning ?? reasoning} lines={6} class="prose" {...folding} />
        </div>
      )}
      {text && <Folded text={full.text} lines={LINES[role]} class="prose" {...folding} />}
      {(full.calls ?? calls).map((call, index) => (
        <CallBox key={index} call={call} isPending={!info.status} {...folding} />
      ))}
      {observation && (
        <div class="call">
          <h3>Observation</h3>
          <Folded text={full.observation ?? observation} {...folding} />
        </div>
      )}
      {error && <Folded text={error} class="prose fault" />}
      {!text && !reasoning && !observation && !error && calls.length === 0 && <p class="muted">An empty message.</p>}
      {whole.fault && <p class="fault">{whole.fault}</p>}
    </article>
  );
}

function DropNote({ drop: { kind, before, after } }: { drop: Drop }): VNode {
  const [from, to] = [formatCount(before), formatCount(after)];
  return (
    <p class="drop">
      {kind === "compaction"
        ? `▼ Compaction, inferred: the context fell from ${from} tokens to ${to}.`
        : `◆ Cache break: ${from} tokens were in the cache, and ${to} were read.`}
    </p>
  );
}

function CallBox({ call, isPending, ...folding }: { call: ShownCall; isPending: boolean } & Folding): VNode {
  const [shownInner, setShownInner] = useState(0);
  const { name, result, is_error, inner = [] } = call;
  return (
    <div class="call">
      <h3>
        <Name>{name}</Name> {is_error && <span class="badge bad">error</span>}
      </h3>
      {call.arguments && <Folded text={call.arguments} {...folding} />}
      {shownInner > 0 && (
        <div class="inner">
          {inner.slice(0, shownInner).map((it, index) => (
            <CallBox key={index} call={it} isPending={false} {...folding} />
          ))}
        </div>
      )}
      {inner.length > shownInner && (
        <button type="button" class="fold" onClick={() => setShownInner(shownInner + MOST_INNER)}>
          {counted(inner.length - shownInner, shownInner > 0 ? "more inner call" : "inner call")}
        </button>
      )}
      {result ? (
        <Folded text={result} class="code result" {...folding} />
      ) : (
        <div class="text result muted">
          {result === "" ? "An empty result." : isPending ? "No result yet." : "No result came back."}
        </div>
      )}
    </div>
  );
}
