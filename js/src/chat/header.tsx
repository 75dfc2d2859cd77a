import { useEffect, useState } from "preact/hooks";
import { useChat } from "../chat-context";
import { Button, counted, IconButton, memo, price, tokens } from "../common";
import { takeFocus } from "../focus";
import type { View } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon } from "../icons";
import type { Panel } from "./chat";

interface Props extends Pick<View, "model" | "usage" | "tools" | "sources"> {
  webmcp?: string;
  empty: boolean;
  open(panel: Panel): void;
}

const focusButton = (span: HTMLElement | null) => takeFocus(span?.querySelector("button") ?? null);

export const Header = memo((props: Props) => {
  const chat = useChat();
  const [question, setQuestion] = useState<"open" | "answered">();
  const answer = (clear: boolean) => {
    if (clear) chat.tell({ type: "clear" });
    chat.focus();
    setQuestion("answered");
  };
  // It lingers unseen. If a button goes in the frame that its focus does, Orca goes on taking the keys.
  useEffect(() => {
    if (question !== "answered") return;
    const timer = setTimeout(() => setQuestion(undefined), 300);
    return () => clearTimeout(timer);
  }, [question]);
  return (
    <>
      {question && (
        <div class={question === "open" ? "cs-header" : "cs-hidden-text"}>
          <span class="cs-header-question" role="alert">
            Clear this conversation?
          </span>
          <Button variant="danger" onClick={() => answer(true)}>
            Clear
          </Button>
          <span ref={question === "open" ? focusButton : undefined}>
            <Button variant="ghost" onClick={() => answer(false)}>
              Cancel
            </Button>
          </span>
        </div>
      )}
      {question !== "open" && <Bar {...props} clear={() => setQuestion("open")} />}
    </>
  );
});

function Bar({
  model,
  usage,
  tools = [],
  sources = [],
  webmcp,
  empty,
  open,
  clear,
}: Props & { clear(): void }) {
  const { live } = useHost();
  return (
    <div class="cs-header">
      <button
        type="button"
        class="cs-button cs-model"
        data-variant="ghost"
        title="Choose the model"
        disabled={!live}
        onClick={() => open({ name: "models" })}
      >
        <span class="cs-clipped">{model?.name ?? "Choose a model"}</span>
        {model?.label && <span class="cs-badge">{model.label}</span>}
        {live && <Icon name="chevronDown" />}
      </button>
      <span class="cs-header-facts">
        {sources.map(({ name, state, detail }) => (
          <span class="cs-source" data-state={state} title={detail || state}>
            {name}
            <span class="cs-hidden-text">: {state}</span>
          </span>
        ))}
        {webmcp && <span>{webmcp}</span>}
        {usage && (
          <span class="cs-usage" title={tokens(usage)}>
            {counted((usage.input_tokens ?? 0) + (usage.output_tokens ?? 0), "token")} · {price(usage)}
          </span>
        )}
      </span>
      {tools.length + sources.length > 0 && (
        <IconButton icon="tool" label="Tools" onClick={() => open({ name: "tools" })} />
      )}
      {live && <IconButton icon="plus" label="New chat" disabled={empty} onClick={clear} />}
    </div>
  );
}
