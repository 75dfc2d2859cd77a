import type { ComponentChildren } from "preact";
import type { Approval, ToolCall } from "../generated/chat";
import { Icon, type IconName } from "../icons";
import { Fields, titled } from "../ui";
import { isRecord } from "../ui/context";
import { readPrompt } from "./questions";
import { gateIsOpen, previewed } from "./state";

const Receipt = (props: { icon: IconName; label: string; children?: ComponentChildren }) => (
  <div class="cs-receipt">
    <Icon name={props.icon} />
    <span>{props.label}</span>
    {props.children}
  </div>
);

/** An answer in the words of the form that took it. */
function asFilledIn(answer: unknown): unknown {
  if (typeof answer === "boolean") return answer ? "Yes" : "No";
  if (!isRecord(answer)) return answer;
  const fields = Object.entries(answer).map(([key, value]) => [titled(key), asFilledIn(value)] as const);
  return new Map(fields).size === fields.length ? Object.fromEntries(fields) : answer;
}

/** What people, or a policy, answered for this call. */
export function Receipts({ call }: { call: ToolCall }) {
  const own = call.card?.controls === false;
  const answered = call.kind === "human" && call.has_result && !call.is_error && !call.card?.custom;
  return (
    <>
      {!own && call.approval && !gateIsOpen(call) && <Decision gate={call.approval} />}
      {!own &&
        call.interactions?.map(({ type, payload }) => {
          if (type !== "human-response" || !isRecord(payload) || !("answer" in payload)) return null;
          const { question, answer } = payload;
          return (
            <Receipt icon="person" label={readPrompt(question)[0] ?? "Answered"}>
              <Fields value={asFilledIn(answer)} />
            </Receipt>
          );
        })}
      {answered && (
        <Receipt icon="person" label="Answered">
          <Fields value={asFilledIn(previewed(call))} />
        </Receipt>
      )}
    </>
  );
}

function Decision({ gate }: { gate: Approval }) {
  if (gate.resolution) {
    return (
      <Receipt
        icon="clock"
        label={gate.resolution === "expired" ? "Approval expired" : "Approval cancelled"}
      />
    );
  }
  const option = gate.options?.find(({ id }) => id === gate.option_id);
  const chosen = option && (option.label || option.id);
  const notes = [
    chosen === "Allow" || chosen === "Deny" || gate.is_automatic ? "" : chosen,
    gate.text,
    gate.reason,
  ];
  const answers = gate.questions?.map(({ id, prompt, options }) => {
    const { option_ids = [], text } = gate.answers?.[id] ?? {};
    const labels = option_ids.map(
      (picked) => options?.find((choice) => choice.id === picked)?.label || picked,
    );
    return [prompt, [...labels, text].filter(Boolean).join(", ")];
  });
  const asked = (gate.display ?? "decision") !== "decision";
  const label = gate.approved ? (asked && !gate.is_automatic ? "Answered" : "Allowed") : "Denied";
  return (
    <Receipt icon="shield" label={label}>
      {gate.is_automatic && <span class="cs-badge">automatic</span>}
      {gate.edited && <span class="cs-badge">arguments changed</span>}
      <span dir="auto">{notes.filter(Boolean).join(" · ")}</span>
      {gate.answers && answers && <Fields value={Object.fromEntries(answers)} />}
    </Receipt>
  );
}
