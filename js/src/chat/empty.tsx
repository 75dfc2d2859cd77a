import { useChat } from "../chat-context";
import { Button } from "../common";
import type { View } from "../generated/chat";
import { useHost } from "../host/context";
import type { Panel } from "./chat";

const MOST_TOOLS = 12;

export function Empty({ view, open }: { view: View; open(panel: Panel): void }) {
  const chat = useChat();
  const { live } = useHost();
  const tools = view.tools?.filter((tool) => tool.offered !== false) ?? [];
  return (
    <div class="cs-empty">
      <div class="cs-empty-title">{view.model ? "How can I help?" : "Who should answer?"}</div>
      {live && !view.model && (
        <Button variant="primary" onClick={() => open({ name: "models" })}>
          Choose a model
        </Button>
      )}
      {live && view.model && (
        <div class="cs-suggestions">
          {view.settings.suggestions?.map((text) => (
            <Button onClick={() => chat.ask(text)}>{text}</Button>
          ))}
        </div>
      )}
      {tools.length > 0 && (
        <div class="cs-offered">
          <span>Tools</span>
          {tools.slice(0, MOST_TOOLS).map(({ name, description }) => (
            <Button variant="ghost" title={description} onClick={() => open({ name: "tools", tool: name })}>
              {name}
            </Button>
          ))}
          {tools.length > MOST_TOOLS && <span>and {tools.length - MOST_TOOLS} more</span>}
        </div>
      )}
      {live && Boolean(view.earlier) && (
        <Button variant="ghost" onClick={() => chat.tell({ type: "reopen" })}>
          Go back to the earlier conversation
        </Button>
      )}
    </div>
  );
}
