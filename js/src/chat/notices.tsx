import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Attached, useChat } from "../chat-context";
import { Button, brief, IconButton } from "../common";
import type { Action, View } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon, type IconName } from "../icons";

interface Props {
  view: View;
  unheard: Action[];
  refusal?: string;
  onRefusal(text?: string): void;
}

const Notice = (props: { icon: IconName; text: string; children?: ComponentChildren }) => (
  <div class="cs-notice" data-icon={props.icon} role={props.icon === "alert" ? "alert" : "status"}>
    <Icon name={props.icon} />
    <span dir="auto">{props.text}</span>
    {props.children}
  </div>
);

/** What stands between the transcript and the composer: faults, and whatever waits to be sent. */
export function Notices({ view, unheard, refusal, onRefusal }: Props) {
  const chat = useChat();
  const { live } = useHost();
  const [read, setRead] = useState<string[]>([]);
  if (!live) {
    return (
      <div class="cs-notices">
        <Notice icon="ban" text="Disconnected from the kernel. Run the cell again to chat." />
      </div>
    );
  }
  const takeBack = (name: string) =>
    chat.act<{ text: string; uploads: Attached[] }>({ type: "withdraw", name }).then(
      ({ text, uploads }) => chat.compose(text, uploads),
      (error) => onRefusal(error.message),
    );
  const sent = unheard.flatMap((action) => (action.type === "send" ? `“${brief(action.text)}”` : []));
  return (
    <div class="cs-notices">
      {view.sources?.map(({ name, state, detail }) => {
        const text = detail?.includes(name) ? detail : `${name}: ${detail}`;
        return (
          detail &&
          !read.includes(text) && (
            <Notice icon={state === "failed" ? "alert" : "tool"} text={text}>
              <IconButton icon="close" label="Dismiss" onClick={() => setRead([...read, text])} />
            </Notice>
          )
        );
      })}
      {Object.entries(view.notices ?? {}).map(([name, text]) => (
        <Notice icon="alert" text={text}>
          <IconButton icon="close" label="Dismiss" onClick={() => chat.tell({ type: "dismiss", name })} />
        </Notice>
      ))}
      {refusal && (
        <Notice icon="alert" text={refusal}>
          <IconButton icon="close" label="Dismiss" onClick={() => onRefusal()} />
        </Notice>
      )}
      {unheard.length > 0 && (
        <Notice
          icon="clock"
          text={`The kernel is busy. ${sent.join(", ") || "Your click"} will get through once it is free.`}
        />
      )}
      {view.queued?.map(({ id, label }) => (
        <Notice key={id} icon="clock" text={`Queued until the tool returns: ${brief(label)}`}>
          <Button variant="ghost" onClick={() => takeBack(id)}>
            Take back
          </Button>
        </Notice>
      ))}
    </div>
  );
}
