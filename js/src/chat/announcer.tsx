import { useRef } from "preact/hooks";
import { waitingCalls } from "../calls/state";
import type { Message } from "../generated/chat";
import { textOf } from "./message";

const LONGEST = 600;

/** Tells a screen reader of finished answers and of calls that wait, but not of each token. */
export function Announcer({ message }: { message?: Message }) {
  const watched = useRef<string | undefined>(undefined);
  let text = "";
  if (message?.status === "running" || message?.status === "requires-action") {
    watched.current = message.id;
    const names = waitingCalls(message).map((call) => call.name);
    if (names.length) text = `Waiting for you: ${names.join(", ")}`;
  } else if (message && message.id === watched.current && !message.error) {
    const answer = textOf(message);
    text =
      answer.length > LONGEST ? `${answer.slice(0, LONGEST)}… The rest is in the chat.` : answer || "Done.";
  }
  return (
    <div class="cs-hidden-text" role="status">
      {text}
    </div>
  );
}
