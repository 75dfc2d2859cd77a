import { Button, Fault } from "../common";
import { Fields, SchemaForm } from "../ui";
import { isRecord } from "../ui/context";
import { Asking, type AskingProps, useAnswer } from "./asking";

const PROMPT_KEYS = ["prompt", "question", "message", "title"];

/** Splits what a tool passed into the question itself and the details beside it. */
export function readPrompt(payload: unknown): [prompt: string | undefined, details: unknown] {
  if (typeof payload === "string") return [payload, undefined];
  if (!isRecord(payload)) return [undefined, payload ?? undefined];
  const key = PROMPT_KEYS.find((name) => typeof payload[name] === "string");
  const rest = Object.entries(payload).filter(([name]) => name !== key);
  return [key && (payload[key] as string), rest.length ? Object.fromEntries(rest) : undefined];
}

export function HumanTool({ call, agent }: AskingProps) {
  const { busy, refusal, submit, answer } = useAnswer(call);
  const [prompt, details] = readPrompt(call.input);
  return (
    <Asking icon="person" title={prompt ?? "Your answer is needed"} agent={agent}>
      {details !== undefined && <Fields value={details} />}
      <SchemaForm schema={call.form ?? {}} onSubmit={(value) => submit({ type: "result", value })}>
        <Button disabled={busy} onClick={() => answer({ type: "decline" })}>
          Decline
        </Button>
      </SchemaForm>
      <Fault text={refusal} />
    </Asking>
  );
}

export function Interrupt({ call, agent }: AskingProps) {
  const { busy, refusal, submit, answer } = useAnswer(call);
  const { payload, form } = call.interrupt ?? {};
  const [prompt, details] = readPrompt(payload);
  return (
    <Asking icon={form ? "person" : "shield"} title={prompt ?? `${call.name} has a question`} agent={agent}>
      {details !== undefined && <Fields value={details} />}
      {form ? (
        <SchemaForm schema={form} onSubmit={(value) => submit({ type: "resume", value })}>
          {form.declinable === true && (
            <Button disabled={busy} onClick={() => answer({ type: "resume", value: null })}>
              Decline
            </Button>
          )}
        </SchemaForm>
      ) : (
        <fieldset class="cs-buttons" disabled={busy}>
          <Button variant="primary" onClick={() => answer({ type: "resume", value: true })}>
            Allow
          </Button>
          <Button onClick={() => answer({ type: "resume", value: false })}>Deny</Button>
        </fieldset>
      )}
      <Fault text={refusal} />
    </Asking>
  );
}
