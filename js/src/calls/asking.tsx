import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useChat } from "../chat-context";
import { isFocusLost, takeFocus } from "../focus";
import type { AnswerCall, ToolCall } from "../generated/chat";
import { Icon, type IconName } from "../icons";
import { useCall, useUniqueId } from "../ui/context";
import { questionOf } from "./state";

export interface AskingProps {
  call: ToolCall;
  /** The sub-agent that asks, if any. */
  agent: string;
}

type Given = Pick<AnswerCall, "type" | "response" | "value">;

/** Answers a call. `answer` locks the controls meanwhile; `submit` is for a form, which locks itself. */
export function useAnswer(call: ToolCall) {
  const chat = useChat();
  const { busy, refusal, run } = useCall();
  const submit = (given: Given) =>
    chat.act({ ...given, call: call.id, question: questionOf(call) }).then(chat.focus);
  const used = useRef<HTMLElement | null>(null);
  function answer(given: Given) {
    used.current = document.activeElement as HTMLElement | null;
    run(() => submit(given));
  }
  // Locking the controls took the focus from them.
  useLayoutEffect(() => {
    if (refusal && used.current && isFocusLost(used.current)) takeFocus(used.current);
  }, [refusal]);
  return { busy, refusal: refusal?.message, submit, answer };
}

/** The box around anything that waits for a person. */
export function Asking(props: {
  icon: IconName;
  title: ComponentChildren;
  agent: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  const id = useUniqueId();
  return (
    // biome-ignore lint/a11y/useSemanticElements: it holds fieldsets of its own, which lock
    <div
      class="cs-asking cs-stack"
      role="group"
      aria-labelledby={id}
      data-loud={props.icon === "shield" || undefined}
    >
      <div class="cs-asking-title">
        <Icon name={props.icon} />
        <strong id={id} dir="auto">
          {props.title}
        </strong>
        {props.agent && <span class="cs-badge">Asked by {props.agent}</span>}
        {props.aside}
      </div>
      {props.children}
    </div>
  );
}
