import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isCancel } from "../chat/keys";
import { useChat } from "../chat-context";
import { Fault, IconButton, Spinner } from "../common";
import { focused, isFocusLost, takeFocus } from "../focus";
import type { Action } from "../generated/chat";

/** A sheet over the conversation. Escape closes it, and the focus goes back to where it was. */
export function Panel({
  title,
  close,
  children,
}: {
  title: string;
  close(): void;
  children: ComponentChildren;
}) {
  const chat = useChat();
  const sheet = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const stage = sheet.current?.parentElement as HTMLElement;
    const opener = focused(stage) as HTMLElement | null;
    takeFocus(sheet.current);
    // Later, since the conversation takes no focus until it has been drawn again.
    return () =>
      queueMicrotask(() => {
        if (!isFocusLost(stage)) return;
        if (opener?.isConnected) takeFocus(opener);
        else chat.focus();
      });
  }, []);
  return (
    <div
      ref={sheet}
      class="cs-panel"
      role="dialog"
      aria-label={title}
      tabIndex={-1}
      onKeyDown={(event) => isCancel(event) && close()}
    >
      <div class="cs-panel-title">
        <strong>{title}</strong>
        <IconButton icon="close" label="Close" onClick={close} />
      </div>
      <div class="cs-panel-body cs-stack">{children}</div>
    </div>
  );
}

/** Asks the kernel once, and draws its answer. */
export function Fetched<T>({ action, children }: { action: Action; children(value: T): ComponentChildren }) {
  const { act } = useChat();
  const [state, setState] = useState<{ value: T } | { error: string }>();
  useEffect(() => {
    act<T>(action).then(
      (value) => setState({ value }),
      (error) => setState({ error: error.message }),
    );
  }, []);
  if (!state) return <Spinner />;
  return "error" in state ? <Fault text={state.error} /> : children(state.value);
}
