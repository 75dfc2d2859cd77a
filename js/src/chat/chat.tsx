import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ChatContext, type ChatContextValue } from "../chat-context";
import type { Connection } from "../host/connection";
import { type Host, HostContext } from "../host/context";
import { mountWidget } from "../host/nesting";
import { Inspector } from "../panels/inspector";
import { ModelPanel } from "../panels/models";
import { ToolsPanel } from "../panels/tools";
import { useWebMcp } from "../webmcp";
import { Announcer } from "./announcer";
import { Composer, type ComposerHandle } from "./composer";
import { Cue } from "./cue";
import { Empty } from "./empty";
import { Header } from "./header";
import { keepKeys } from "./keys";
import { Notices } from "./notices";
import { Transcript } from "./transcript";

export type Panel =
  { name: "models" } | { name: "tools"; tool?: string } | { name: "inspector"; message: string };

export function Chat({ connection }: { connection: Connection }) {
  const [, redraw] = useState(0);
  useLayoutEffect(() => connection.subscribe(() => redraw((count) => count + 1)), []);
  const { view, live } = connection;
  const [panel, setPanel] = useState<Panel>();
  const [refusal, setRefusal] = useState<string>();
  const composer = useRef<ComposerHandle>(null);
  const webmcp = useWebMcp(connection, view.tools);

  const host = useMemo<Host>(
    () => ({
      live,
      loadChunk: connection.loadChunk,
      mountWidget: (id, slot) => mountWidget(connection.model.widget_manager, id, slot),
    }),
    [live],
  );
  const chat: ChatContextValue = useMemo(
    () => ({
      act: connection.act,
      tell(action) {
        setRefusal(undefined);
        connection.act(action).catch((error) => setRefusal(error.message));
      },
      ask(text) {
        chat.tell({ type: "send", text });
        chat.focus();
      },
      compose: (text, attached) => composer.current?.add(text, attached),
      focus: () => composer.current?.focus(),
      inspect: (message) => setPanel({ name: "inspector", message }),
      now: () => Date.now() / 1000 + connection.clockOffset,
    }),
    [],
  );

  const running = Boolean(view.running && live);
  const close = () => setPanel(undefined);
  const drop = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") composer.current?.attach([...event.dataTransfer.files]);
  };

  return (
    <HostContext.Provider value={host}>
      <ChatContext.Provider value={chat}>
        <section
          class="cellside mathjax_ignore tex2jax_ignore"
          aria-label="Chat"
          tabIndex={-1}
          style={{ height: view.settings.height ?? undefined }}
          data-grows={view.settings.height ? undefined : ""}
          data-lm-suppress-shortcuts="true"
          onKeyDown={keepKeys}
          onDragOver={drop}
          onDrop={drop}
        >
          <Header
            model={view.model}
            usage={view.usage}
            tools={view.tools}
            sources={view.sources}
            webmcp={webmcp}
            empty={!view.messages.length}
            open={setPanel}
          />
          <div class="cs-stage">
            <div class="cs-conversation" inert={Boolean(panel)}>
              <Transcript
                messages={view.messages}
                forks={view.forks}
                running={running}
                grows={!view.settings.height}
              >
                {!view.messages.length && <Empty view={view} open={setPanel} />}
              </Transcript>
              <Notices
                view={view}
                unheard={connection.requests.unheard}
                refusal={refusal}
                onRefusal={setRefusal}
              />
              <Cue view={view} />
              <Composer handle={composer} running={running} onRefusal={setRefusal} />
            </div>
            {panel?.name === "models" && <ModelPanel current={view.model?.name} close={close} />}
            {panel?.name === "tools" && <ToolsPanel view={view} first={panel.tool} close={close} />}
            {panel?.name === "inspector" && <Inspector message={panel.message} close={close} />}
          </div>
          <Announcer message={view.messages.at(-1)} />
        </section>
      </ChatContext.Provider>
    </HostContext.Provider>
  );
}
