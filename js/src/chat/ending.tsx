import { useChat } from "../chat-context";
import { Button, ProgressBar } from "../common";
import type { Message } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon } from "../icons";

const CAUSES: Partial<Record<NonNullable<Message["reason"]>, string>> = {
  cancelled: "Stopped.",
  length: "The answer reached the model’s length limit.",
  "content-filter": "The provider’s content filter ended this answer.",
  "tool-calls": "This run has used up its steps.",
};

/** What follows a message's parts: a sign of work, or why it ended early and what to do. */
export function Ending({ message, last }: { message: Message; last: boolean }) {
  const chat = useChat();
  const { live } = useHost();
  const offer = (type: "regenerate" | "continue", label: string) =>
    live &&
    last && (
      <Button
        onClick={() => {
          chat.tell({ type, message: message.id });
          chat.focus();
        }}
      >
        {label}
      </Button>
    );

  if (message.status === "requires-action" || message.by_hand) return null;
  if (message.status === "running") {
    if (!live) return <div class="cs-note">Interrupted.</div>;
    if (message.progress) return <ProgressBar progress={message.progress} />;
    const tail = message.parts?.at(-1);
    const working = message.parts?.some((part) => part.type === "tool-call" && part.status === "running");
    if (working || tail?.type === "text" || tail?.type === "reasoning") return null;
    return <div class="cs-waiting" role="img" aria-label="Waiting for the model" />;
  }
  if (message.error) {
    return (
      <div class="cs-error" role={last ? "alert" : undefined}>
        <Icon name="alert" />
        <span>{message.error.message}</span>
        {offer("regenerate", "Retry")}
      </div>
    );
  }
  if (message.status !== "incomplete" && message.parts) return null;
  const cause = message.reason
    ? (CAUSES[message.reason] ?? "Interrupted.")
    : "The model sent an empty reply.";
  return (
    <div class="cs-note cs-ending">
      {cause}
      {message.reason === "tool-calls"
        ? offer("continue", "Continue")
        : !message.parts && offer("regenerate", "Retry")}
    </div>
  );
}
