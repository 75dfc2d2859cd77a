import type { RefObject } from "preact";
import { useEffect, useImperativeHandle, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Attached, useChat } from "../chat-context";
import { fileSize, IconButton, memo, Spinner, useWidth } from "../common";
import { offerFocus } from "../focus";
import type { Send } from "../generated/chat";
import { useHost } from "../host/context";
import { isTooLarge } from "../host/requests";
import { Icon } from "../icons";
import { isSubmit } from "./keys";
import { useUploads } from "./uploads";

export interface ComposerHandle {
  add(text: string, attached?: Attached[]): void;
  attach(files: File[]): void;
  focus(): void;
}

interface Props {
  handle: RefObject<ComposerHandle | null>;
  running: boolean;
  onRefusal(text?: string): void;
}

export const SENT = "cellside-sent";

/** Grows a text area with its text, where the browser can't do that itself. */
export function useGrowing(field: RefObject<HTMLTextAreaElement | null>, text: string): void {
  const width = useWidth(field);
  useLayoutEffect(() => {
    if (!field.current || CSS.supports("field-sizing", "content")) return;
    field.current.style.height = "";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text, width]);
}

export const Composer = memo(({ handle, running, onRefusal }: Props) => {
  const chat = useChat();
  const { live } = useHost();
  const [draft, setDraft] = useState("");
  const { uploads, setUploads, attach, detach } = useUploads(onRefusal);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  useGrowing(field, draft);

  const focus = () => offerFocus(field.current);
  function add(text: string, attached: Attached[] = []) {
    setDraft((typed) => [typed, text].filter(Boolean).join("\n\n"));
    setUploads((all) => [...all, ...attached]);
    focus();
  }
  function attachAll(files: File[]) {
    onRefusal();
    files.forEach(attach);
  }
  useImperativeHandle(handle, () => ({ add, focus, attach: attachAll }), []);

  const hasContent = Boolean(draft.trim() || uploads.length);
  const ready = live && hasContent;
  const uploading = uploads.some((upload) => upload.pending);
  const keys = uploads.map(({ key }) => key);
  // Send was pressed while these files were on their way. If one is refused or removed, nothing is sent.
  const [sendWith, setSendWith] = useState<string[]>();
  useEffect(() => {
    if (!sendWith) return;
    const intact = sendWith.every((key) => keys.includes(key));
    if (intact && uploading) return keys.length > sendWith.length ? setSendWith(keys) : undefined;
    setSendWith(undefined);
    if (intact) send();
  }, [sendWith, uploads]);
  function send() {
    if (!ready) return;
    if (uploading) return setSendWith(keys);
    const action: Send = { type: "send", text: draft, uploads: keys };
    if (isTooLarge(action)) {
      return onRefusal("This message is over the limit of 8 MB. Attach the text as a file.");
    }
    onRefusal();
    setDraft("");
    setUploads([]);
    focus();
    field.current?.dispatchEvent(new Event(SENT, { bubbles: true }));
    chat.act(action).catch((error) => {
      add(draft, uploads);
      onRefusal(error.message);
    });
  }
  function stop() {
    chat.tell({ type: "stop" });
    focus();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (!isSubmit(event)) return;
    event.preventDefault();
    send();
  }
  function onPaste(event: ClipboardEvent) {
    const data = event.clipboardData;
    // A spreadsheet puts a picture of its cells beside their text, and the text is what is meant.
    if (!data?.files.length || (data.types.includes("text/html") && data.getData("text/plain"))) return;
    event.preventDefault();
    attachAll([...data.files]);
  }

  return (
    <div class="cs-composer">
      {uploads.length > 0 && (
        <div class="cs-files">
          {uploads.map(({ key, name, size, pending }) => (
            <span key={key} class="cs-file">
              {pending ? <Spinner /> : <Icon name="file" />}
              <span class="cs-clipped">{name}</span>
              <span class="cs-muted">{fileSize(size)}</span>
              <IconButton icon="close" label={`Remove ${name}`} onClick={() => detach(key)} />
            </span>
          ))}
          {sendWith && (
            <span class="cs-note" role="status">
              Sending once attached
            </span>
          )}
        </div>
      )}
      <div class="cs-composer-line">
        <IconButton
          icon="clip"
          label="Attach a file"
          disabled={!live}
          onClick={() => picker.current?.click()}
        />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attachAll([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
        <textarea
          ref={field}
          aria-label="Message"
          placeholder="Ask anything"
          rows={1}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        {(!running || hasContent) && (
          <button
            type="button"
            class="cs-round"
            aria-label="Send"
            title="Send"
            disabled={!ready}
            onClick={send}
          >
            <Icon name="arrowUp" />
          </button>
        )}
        {running && (
          <button type="button" class="cs-round" aria-label="Stop" title="Stop" onClick={stop}>
            <Icon name="stop" />
          </button>
        )}
      </div>
    </div>
  );
});
