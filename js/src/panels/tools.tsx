import { useState } from "preact/hooks";
import { useChat } from "../chat-context";
import { Button, Toggle } from "../common";
import type { ToolInfo, View } from "../generated/chat";
import { useHost } from "../host/context";
import { type JsonSchema, SchemaForm } from "../ui";
import { Fetched, Panel } from "./panel";

const KINDS: Partial<Record<ToolInfo["kind"], string>> = { agent: "sub-agent", mcp: "MCP" };

const bringIntoView = (element: HTMLElement | null) => element?.scrollIntoView({ block: "nearest" });

/** The tools on offer. Each can be run by hand, from a form made of its schema. */
export function ToolsPanel({ view, first, close }: { view: View; first?: string; close(): void }) {
  const chat = useChat();
  const { live } = useHost();
  const [opened, setOpened] = useState(first);
  const run = (name: string) => (args: unknown) =>
    chat.act({ type: "call", name, args: args as Record<string, unknown> }).then(close);
  return (
    <Panel title="Tools" close={close}>
      {view.sources?.map(({ name, state, detail }) => (
        <div class="cs-source" data-state={state}>
          {name}: {detail || state}
        </div>
      ))}
      {view.tools?.map(({ name, kind, description, offered = true }) => {
        const memory = view.remembered?.find(({ tool }) => tool === name);
        return (
          <div key={name}>
            <Toggle open={opened === name} onToggle={(open) => setOpened(open ? name : undefined)}>
              <span class="cs-row-title cs-name">{name}</span>
              {kind !== "frontend" && <span class="cs-badge">{KINDS[kind] ?? kind}</span>}
              {!offered && kind !== "stub" && <span class="cs-badge">disabled</span>}
              <span class="cs-summary">{opened === name ? "" : description}</span>
            </Toggle>
            <div class="cs-stack cs-inset">
              {memory && (
                <div class="cs-receipt">
                  {memory.approved ? "Always allowed in this chat" : "Always denied in this chat"}
                  {live && <Button onClick={() => chat.tell({ type: "forget", name })}>Revoke</Button>}
                </div>
              )}
              {opened === name && <div class="cs-description">{description}</div>}
              {opened === name && live && offered && kind !== "provider" && (
                <Fetched<JsonSchema> action={{ type: "describe-tool", name }}>
                  {(schema) => (
                    <div ref={bringIntoView}>
                      <SchemaForm schema={schema} submitLabel="Run" onSubmit={run(name)} />
                    </div>
                  )}
                </Fetched>
              )}
            </div>
          </div>
        );
      })}
    </Panel>
  );
}
