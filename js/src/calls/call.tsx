import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { Ending } from "../chat/ending";
import { Parts } from "../chat/parts";
import { useChat } from "../chat-context";
import { duration, memo, ProgressBar, Spinner, Toggle, useTicking } from "../common";
import type { Timing, ToolCall } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon, type IconName } from "../icons";
import { Fields } from "../ui";
import { isRecord } from "../ui/context";
import { Gate } from "./gate";
import { CardNodes, Output } from "./nodes";
import { HumanTool, Interrupt } from "./questions";
import { Receipts } from "./receipts";
import { gateIsOpen, previewed, showsSomething, summary, waits } from "./state";

/** The names of the sub-agents that a call is inside. */
const Agents = createContext("");
const STREAMED_TAIL = 4000;

export const Call = memo(({ call, fold }: { call: ToolCall; fold: "open" | "closed" | undefined }) => {
  const [open, setOpen] = useState(false);
  const { live } = useHost();
  const agent = useContext(Agents);
  const { card, status } = call;
  const custom = Boolean(card?.custom);
  const hooks = { class: "cs-call", "data-tool": call.name, "data-status": status, "data-fold": fold };
  if (fold === "closed") return <div {...hooks} hidden />;

  const Controls = call.interrupt ? Interrupt : gateIsOpen(call) ? Gate : HumanTool;
  const asks = status === "requires-action" && live && card?.controls !== false;
  const showsArguments = open && !custom && !(asks && !call.interrupt);
  return (
    <div {...hooks}>
      {!custom && <Row call={call} open={open} onToggle={setOpen} />}
      <div class={custom ? "cs-stack" : "cs-stack cs-inset"}>
        {showsArguments && <Arguments call={call} />}
        {(open || custom) && call.output_dropped && <div class="cs-note">Earlier output was dropped.</div>}
        <Output output={call.output} withText={open || custom} />
        {live && call.progress && <ProgressBar progress={call.progress} />}
        {custom && call.waits_for_cell && <div class="cs-note">Waiting for the running cell</div>}
        {card?.error && call.args_done && (
          <div>
            <div class="cs-label">Its render function failed</div>
            <pre class="cs-pre cs-stderr">{card.error}</pre>
          </div>
        )}
        <CardNodes part={call} />
        <SubAgent call={call} open={open} />
        <Receipts call={call} />
        {!custom && <Result call={call} open={open} />}
        {asks && <Controls key={call.interrupt?.id ?? call.approval?.id} call={call} agent={agent} />}
      </div>
      {custom && <Details call={call} open={open} onToggle={setOpen} />}
    </div>
  );
});

function stateOf(call: ToolCall): [IconName, string] {
  if (waits(call)) return [gateIsOpen(call) ? "shield" : "person", "Waiting for you"];
  if (call.status === "incomplete") return ["ban", call.timing ? "Interrupted" : "Not run"];
  if (call.approval?.approved === false) return ["ban", "Denied"];
  if (call.is_declined) return ["ban", "Declined"];
  if (call.is_error) return ["alert", "Failed"];
  return call.status === "complete" ? ["check", "Done"] : ["clock", "Running"];
}

function Row({ call, open, onToggle }: { call: ToolCall; open: boolean; onToggle(open: boolean): void }) {
  const { live } = useHost();
  const [icon, state] = stateOf(call);
  const title = call.card?.title;
  return (
    <Toggle open={open} onToggle={onToggle}>
      {icon === "clock" && live && !call.waits_for_cell ? <Spinner /> : <Icon name={icon} />}
      <span class={title ? "cs-row-title" : "cs-row-title cs-name"}>{title ?? call.name}</span>
      <span class="cs-hidden-text">{state}</span>
      {typeof call.mcp?.server === "string" && <span class="cs-badge">{call.mcp.server}</span>}
      <span class="cs-summary">{title ? "" : summary(call)}</span>
      {call.waits_for_cell && <span class="cs-row-fact">Waiting for the running cell</span>}
      {call.status === "incomplete" && <span aria-hidden="true">{state}</span>}
      {call.timing && !waits(call) && <Elapsed timing={call.timing} />}
    </Toggle>
  );
}

/** What the default card would show, below the one that a render function drew. */
function Details({ call, open, onToggle }: { call: ToolCall; open: boolean; onToggle(open: boolean): void }) {
  return (
    <div class="cs-details">
      <Toggle open={open} onToggle={onToggle} label={`Details of ${call.name}`}>
        Details
      </Toggle>
      {open && (
        <div class="cs-stack cs-inset">
          <div class="cs-note">
            <span class="cs-name">{call.name}</span> · {stateOf(call)[1]}
            {call.timing && !waits(call) && [" · ", <Elapsed timing={call.timing} />]}
          </div>
          <Arguments call={call} />
          <Result call={call} open />
        </div>
      )}
    </div>
  );
}

function Elapsed({ timing }: { timing: Timing }) {
  const { now } = useChat();
  const { live } = useHost();
  useTicking(live && !timing.ended ? 200 : undefined);
  if (!live && !timing.ended) return null;
  return <span class="cs-elapsed">{duration((timing.ended ?? now()) - timing.started)}</span>;
}

function Arguments({ call: { input, args_text = "" } }: { call: ToolCall }) {
  if (input && !Object.keys(input).length) return <div class="cs-note">No arguments</div>;
  const tail = args_text.length > STREAMED_TAIL ? `…${args_text.slice(-STREAMED_TAIL)}` : args_text;
  return input ? <Fields value={input} /> : <pre class="cs-pre">{tail}</pre>;
}

function Result({ call, open }: { call: ToolCall; open: boolean }) {
  const { preview, traceback } = call;
  const told = call.approval?.approved === false || (call.kind === "human" && !call.is_error);
  if (!open) {
    const line = (preview ?? "").slice(0, 400);
    if (call.is_declined) return <div class="cs-note cs-brief">{line}</div>;
    if (call.is_error && !told) return <div class="cs-fault cs-brief">{line}</div>;
    return call.is_preliminary && line ? <div class="cs-note cs-brief">{line}</div> : null;
  }
  if (call.status === "incomplete") return <div class="cs-note">{preview}</div>;
  if (!call.has_result || (!preview && call.card?.nodes) || (call.messages && !call.is_error)) return null;
  const value = previewed(call);
  return (
    <div>
      <div class="cs-label">{call.is_error ? "Error" : call.is_preliminary ? "So far" : "Result"}</div>
      {isRecord(value) && !traceback ? (
        <Fields value={value} />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        <pre class={call.is_error ? "cs-pre cs-stderr" : "cs-pre"} tabIndex={0}>
          {traceback ?? (preview || '""')}
        </pre>
      )}
    </div>
  );
}

/** A nested thread shows while it runs, and afterwards if it holds more than text. */
function SubAgent({ call, open }: { call: ToolCall; open: boolean }) {
  const outer = useContext(Agents);
  const reply = call.messages?.at(-1);
  if (!reply || !(open || call.status === "running" || showsSomething(reply))) return null;
  return (
    <Agents.Provider value={outer ? `${outer} › ${call.name}` : call.name}>
      <div class="cs-stack cs-agent">
        <Parts message={reply} />
        {reply.status === "running" && <Ending message={reply} last={false} />}
      </div>
    </Agents.Provider>
  );
}
