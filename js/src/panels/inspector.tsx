import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { brief, counted, duration, price, Toggle, tokens } from "../common";
import type { StepReport } from "../generated/chat";
import { Code } from "../markdown";
import { Fetched, Panel } from "./panel";

/** For each step of a message: exactly what the model was sent, and what came back. */
export function Inspector({ message, close }: { message: string; close(): void }) {
  return (
    <Panel title="Inspector" close={close}>
      <Fetched<StepReport[]> action={{ type: "inspect", message }}>
        {(steps) =>
          steps.length ? (
            steps.map((step, index) => <Step step={step} number={index + 1} />)
          ) : (
            <div class="cs-note">No request is recorded for this message.</div>
          )
        }
      </Fetched>
    </Panel>
  );
}

function Step({ step, number }: { step: StepReport; number: number }) {
  const { usage, calls, text } = step;
  const facts = [
    step.agent,
    step.model,
    duration(step.seconds),
    usage && tokens(usage),
    usage && price(usage),
  ];
  return (
    <div class="cs-step">
      <strong>Step {number}</strong> <span class="cs-note">{facts.filter(Boolean).join(" · ")}</span>
      <Exchange step={step} />
      <Section title={`Sent: ${counted(step.messages.length, "message")}`}>
        {() => <Json value={step.messages} />}
      </Section>
      <Section title={`Sent: ${counted(step.tools.length, "tool schema")}`}>
        {() => <Json value={step.tools} />}
      </Section>
      <Section
        title={`Received: ${[text && "text", calls.length && counted(calls.length, "call")].filter(Boolean).join(" and ") || "nothing"}`}
      >
        {() => <Json value={{ text, calls, finish: step.finish ?? null }} />}
      </Section>
    </div>
  );
}

const LONGEST = 400;

function wordsOf(content: unknown): string {
  if (!Array.isArray(content)) return String(content);
  return content.map((piece) => piece.text ?? `[${piece.type}]`).join("\n");
}

/** The step at a glance: what was new to the model, and its reply. */
function Exchange({ step: { messages, text, calls } }: { step: StepReport }) {
  const news = messages.slice(messages.map(({ role }) => role).lastIndexOf("assistant") + 1);
  const line = (who: unknown, words: string, style?: string) => [
    <span class="cs-badge">{String(who)}</span>,
    <span class={style} dir="auto">
      {brief(words, LONGEST)}
    </span>,
  ];
  return (
    <div class="cs-exchange">
      {news.map(({ role, content }) => line(role, wordsOf(content), "cs-muted"))}
      {text && line("assistant", text)}
      {calls.map((call) => line("calls", `${call.name}(${call.arguments})`, "cs-name"))}
    </div>
  );
}

const Json = ({ value }: { value: unknown }) => (
  <Code language="json" code={JSON.stringify(value, null, 2)} />
);

function Section({ title, children }: { title: string; children(): ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <div>
      <Toggle open={open} onToggle={setOpen}>
        <span class="cs-row-title">{title}</span>
      </Toggle>
      {open && children()}
    </div>
  );
}
