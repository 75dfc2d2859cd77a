import { useChat } from "../chat-context";
import { Button } from "../common";
import type { View } from "../generated/chat";
import { useHost } from "../host/context";
import { Icon } from "../icons";

/** What a replayed lesson was asked next, so that a student need not guess. */
export function Cue({ view: { model, messages, running } }: { view: View }) {
  const chat = useChat();
  const { live } = useHost();
  if (!live || running || !model?.questions || messages.at(-1)?.status === "requires-action") return null;
  const text = model.questions[messages.filter(({ role }) => role === "user").length];
  if (!text?.trim()) return null;
  return (
    <div class="cs-suggestions cs-cue">
      <span class="cs-note">Next in the recording</span>
      <Button title={text} onClick={() => chat.ask(text)}>
        <span class="cs-clipped">{text}</span>
        <Icon name="arrowUp" />
      </Button>
    </div>
  );
}
