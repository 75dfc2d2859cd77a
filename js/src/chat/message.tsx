import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../chat-context";
import { Button, counted, Fault, fileSize, IconButton, memo } from "../common";
import type { Message } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon } from "../icons";
import { CopyButton, SafeImage } from "../markdown";
import { useCall } from "../ui/context";
import { useGrowing } from "./composer";
import { Ending } from "./ending";
import { isCancel, isSubmit } from "./keys";
import { Parts } from "./parts";

interface Props {
  message: Message;
  version: number;
  versions: number;
  running: boolean;
  last: boolean;
}

// Laying out megabytes of text stalls the page for seconds, each time the message scrolls into view.
const LONGEST_BUBBLE = 50_000;

const textOf = (message: Message): string =>
  (message.parts ?? []).flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");

export const MessageView = memo((props: Props) => {
  const { message, last, versions } = props;
  const [editing, setEditing] = useState(false);
  const superseded = !last && message.reason === "cancelled" && !message.parts && versions === 1;
  return (
    <div
      class="cs-message"
      data-message={message.id}
      data-role={message.role}
      data-state={message.status ?? "complete"}
      data-last={last || undefined}
    >
      {message.role !== "system" && !superseded && (
        <h6 class="cs-hidden-text">{message.role === "user" ? "You" : "Assistant"}</h6>
      )}
      {message.role === "assistant" ? (
        !superseded && (
          <>
            {message.by_hand && <div class="cs-note">Run by hand. The model doesn’t see this.</div>}
            {message.omitted && (
              <div class="cs-note">
                To fit the context window, the oldest {counted(message.omitted, "turn")} went unsent.
              </div>
            )}
            {message.cut_files && (
              <div class="cs-note">
                To fit the context window, only the opening of {message.cut_files.join(", ")} was sent.
              </div>
            )}
            <Parts message={message} />
            <Ending message={message} last={last} />
            {!message.by_hand && <Actions {...props} />}
          </>
        )
      ) : editing ? (
        <Editor message={message} close={() => setEditing(false)} />
      ) : (
        <>
          <Question message={message} />
          <Actions {...props} edit={() => setEditing(true)} />
        </>
      )}
    </div>
  );
});

function Question({ message }: { message: Message }) {
  const parts = message.parts ?? [];
  const files = parts.filter((part) => part.type === "file");
  const shared = parts.filter((part) => part.type === "context");
  const text = textOf(message);
  return (
    <>
      {message.role === "system" && <div class="cs-note">System</div>}
      {files.length > 0 && (
        <div class="cs-files">
          {files.map(({ name, size, thumbnail }) =>
            thumbnail ? (
              <SafeImage src={thumbnail} alt={name} />
            ) : (
              <span class="cs-file">
                <Icon name="file" />
                <span class="cs-clipped">{name}</span>
                <span class="cs-muted">{fileSize(size)}</span>
              </span>
            ),
          )}
        </div>
      )}
      {text && (
        <div class="cs-bubble" dir="auto">
          {text.slice(0, LONGEST_BUBBLE)}
        </div>
      )}
      {text.length > LONGEST_BUBBLE && (
        <div class="cs-note">This shows the start of {counted(text.length, "character")}.</div>
      )}
      {shared.map((part) => (
        <div class="cs-note" title={part.text}>
          With the state of {part.name}
        </div>
      ))}
    </>
  );
}

function Actions({ message, version, versions, running, edit }: Props & { edit?(): void }) {
  const chat = useChat();
  const { live } = useHost();
  const tell = (type: "previous" | "next" | "regenerate") => () => {
    chat.tell({ type, message: message.id });
    chat.focus();
  };
  const open = message.status === "running" || message.status === "requires-action";
  if (open || message.role === "system") return <div class="cs-actions" />;
  return (
    <div class="cs-actions">
      {versions > 1 && (
        <span class="cs-versions">
          <IconButton
            icon="chevronLeft"
            label="Previous version"
            disabled={!live || running || version === 0}
            onClick={tell("previous")}
          />
          {version + 1} / {versions}
          <IconButton
            icon="chevronRight"
            label="Next version"
            disabled={!live || running || version === versions - 1}
            onClick={tell("next")}
          />
        </span>
      )}
      {message.parts?.some((part) => part.type === "text") && <CopyButton text={() => textOf(message)} />}
      {live && edit && <IconButton icon="edit" label="Edit" onClick={edit} />}
      {live && !edit && <IconButton icon="retry" label="Regenerate" onClick={tell("regenerate")} />}
      {live && !edit && (
        <IconButton icon="inspect" label="Inspect" onClick={() => chat.inspect(message.id)} />
      )}
    </div>
  );
}

function Editor({ message, close }: { message: Message; close(): void }) {
  const chat = useChat();
  const [text, setText] = useState(textOf(message));
  const { busy, refusal, run } = useCall();
  const field = useRef<HTMLTextAreaElement>(null);
  useGrowing(field, text);
  useLayoutEffect(() => field.current?.focus({ preventScroll: true }), []);
  function leave() {
    field.current?.blur();
    close();
    chat.focus();
  }
  const save = () => run(() => chat.act({ type: "edit", message: message.id, text }).then(leave));
  function onKeyDown(event: KeyboardEvent) {
    if (isCancel(event)) leave();
    if (!isSubmit(event)) return;
    event.preventDefault();
    save();
  }
  return (
    <div class="cs-editor">
      <textarea
        ref={field}
        aria-label="New text"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <Fault text={refusal?.message} />
      <div class="cs-buttons">
        <Button onClick={leave}>Cancel</Button>
        <Button variant="primary" disabled={busy} onClick={save}>
          Ask again
        </Button>
      </div>
    </div>
  );
}
