import { useChat } from "../chat-context";
import { Button, Fault } from "../common";
import { SchemaForm } from "../ui";
import { useCall } from "../ui/context";
import { Fetched, Panel } from "./panel";

const NAME = { type: "string", minLength: 1, description: "Any LiteLLM name, such as openai/gpt-5" };

export function ModelPanel({ current, close }: { current?: string; close(): void }) {
  const { act } = useChat();
  const { busy, refusal, run } = useCall();
  const choose = (name: string) => act({ type: "choose-model", name: name.trim() }).then(close);
  return (
    <Panel title="Model" close={close}>
      <Fetched<string[]> action={{ type: "list-models" }}>
        {(names) => (
          <div class="cs-options">
            {names.map((name) => (
              <Button disabled={busy} onClick={() => run(() => choose(name))}>
                <span>
                  {name} {name === current && <span class="cs-badge">current</span>}
                </span>
                {name === "local" && (
                  <span class="cs-note">
                    A small model that runs in this kernel. Its first use downloads it.
                  </span>
                )}
              </Button>
            ))}
          </div>
        )}
      </Fetched>
      <Fault text={refusal?.message} />
      <div class="cs-note">
        A provider is listed once its key is set, such as OPENAI_API_KEY, and Ollama’s models while it runs.
        The conversation so far is sent to the model that you choose.
      </div>
      <SchemaForm
        schema={NAME}
        label="Another model"
        submitLabel="Use"
        onSubmit={(name) => choose(String(name))}
      />
    </Panel>
  );
}
