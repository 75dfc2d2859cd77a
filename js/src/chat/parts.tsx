import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { Call } from "../calls/call";
import { CardNodes } from "../calls/nodes";
import { failed, standsAlone } from "../calls/state";
import { counted, memo, Spinner, Toggle } from "../common";
import type { DataPart, Message, SourcePart, ToolCall } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon } from "../icons";
import { Markdown, safeHref } from "../markdown";

/** An assistant's parts. The list is flat, so that a call keeps its state when it leaves a group. */
export function Parts({ message }: { message: Message }) {
  const [unfolded, setUnfolded] = useState<Record<string, boolean>>({});
  const parts = message.parts ?? [];
  const drawn: ComponentChild[] = [];
  let group: ToolCall[] = [];

  function closeGroup() {
    const id = group[0]?.id ?? "";
    const folds = group.length > 1;
    const open = Boolean(unfolded[id]);
    const toggle = (wanted: boolean) => setUnfolded({ ...unfolded, [id]: wanted });
    if (folds) drawn.push(<Group key={`group-${id}`} calls={group} open={open} onToggle={toggle} />);
    for (const call of group) {
      drawn.push(<Call key={call.id} call={call} fold={folds ? (open ? "open" : "closed") : undefined} />);
    }
    group = [];
  }

  for (const [index, part] of parts.entries()) {
    if (part.type === "tool-call" && !standsAlone(part)) {
      group.push(part);
      continue;
    }
    if (part.type === "source" || (part.type === "text" && !/\S/.test(part.text))) continue;
    closeGroup();
    const streaming = message.status === "running" && index === parts.length - 1;
    if (part.type === "text") drawn.push(<Text key={index} text={part.text} streaming={streaming} />);
    if (part.type === "reasoning")
      drawn.push(<Reasoning key={index} text={part.text} streaming={streaming} />);
    if (part.type === "tool-call") drawn.push(<Call key={part.id} call={part} fold={undefined} />);
    if (part.type === "data") drawn.push(<Data key={part.id} part={part} />);
  }
  closeGroup();
  const sources = parts.filter((part) => part.type === "source");
  return (
    <>
      {drawn}
      {sources.length > 0 && <Sources sources={sources} />}
    </>
  );
}

const Text = memo((props: { text: string; streaming: boolean }) => <Markdown {...props} />);

const Reasoning = memo(({ text, streaming }: { text: string; streaming: boolean }) => {
  const [open, setOpen] = useState(false);
  const { live } = useHost();
  const thinking = streaming && live;
  return (
    <div class="cs-reasoning">
      <Toggle open={open} onToggle={setOpen}>
        {thinking && <Spinner />}
        <span>{thinking ? "Thinking" : "Reasoning"}</span>
        {thinking && !open && <span class="cs-summary">{text.slice(-200).trimEnd().split("\n").at(-1)}</span>}
      </Toggle>
      {open && (
        <div class="cs-inset">
          <Markdown text={text} streaming={streaming} />
        </div>
      )}
    </div>
  );
});

function Group(props: { calls: ToolCall[]; open: boolean; onToggle(open: boolean): void }) {
  const { calls } = props;
  const { live } = useHost();
  const running = live && calls.some((call) => call.status === "running");
  const failures = calls.filter(failed).length;
  // A failure that a later call of the same tool made good is no cause for alarm.
  const alarming = [...new Map(calls.map((call) => [call.name, call])).values()].some(failed);
  return (
    <div class="cs-group">
      <Toggle {...props}>
        {running ? <Spinner /> : <Icon name={alarming ? "alert" : "check"} />}
        <span class="cs-row-title">{counted(calls.length, "tool call")}</span>
        <span class="cs-summary">{[...new Set(calls.map((call) => call.name))].join(", ")}</span>
        {calls.some((call) => call.waits_for_cell) && <span>Waiting for the running cell</span>}
        {failures > 0 && <span class={alarming ? "cs-fault" : undefined}>{failures} failed</span>}
      </Toggle>
    </div>
  );
}

const Data = memo(({ part }: { part: DataPart }) => (
  <div class="cs-data" data-name={part.name}>
    {!part.card?.custom && <div class="cs-label">{part.name}</div>}
    {part.card?.error && <pre class="cs-pre cs-stderr">{part.card.error}</pre>}
    {part.card?.nodes ? (
      <CardNodes part={part} />
    ) : (
      !part.card?.custom && <pre class="cs-pre">{part.preview}</pre>
    )}
  </div>
));

function Sources({ sources }: { sources: SourcePart[] }) {
  return (
    <div class="cs-sources">
      {sources.map(({ url, title }) => {
        const href = safeHref(url);
        return (
          <a class="cs-file" href={href} title={url} target="_blank" rel="noopener noreferrer">
            <Icon name="link" />
            <span class="cs-clipped">{title || url}</span>
            {href && title && <span class="cs-muted">{new URL(href).host}</span>}
          </a>
        );
      })}
    </div>
  );
}
