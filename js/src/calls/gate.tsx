import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../chat-context";
import { Button, duration, Fault, useTicking } from "../common";
import { takeFocus } from "../focus";
import type { Approval, Option, Response } from "../generated/chat";
import { Fields, SchemaForm } from "../ui";
import { revealed } from "../ui/fields";
import { Asking, type AskingProps, useAnswer } from "./asking";
import { Questionnaire } from "./questionnaire";

const rejects = (option: Option) => Boolean(option.kind?.startsWith("reject"));
const isCustom = (option: Option) => Boolean(option.kind?.startsWith("_"));
const ALLOW: Option = { id: "", label: "Allow" };
const DENY: Option = { id: "", label: "Deny", kind: "reject-once" };

/** The gate's own options, and whatever else it takes to say both yes and no. */
function choices({ options = [], display = "decision", dismissible }: Approval): Option[] {
  if (display === "questions") return dismissible ? [{ ...DENY, label: "Dismiss" }] : [];
  const yes = display === "decision" && options.every(rejects) ? [ALLOW] : [];
  const no = display === "decision" ? [DENY] : dismissible ? [{ ...DENY, label: "Dismiss" }] : [];
  return [...yes, ...options, ...(options.some(rejects) ? [] : no)];
}

export function Gate({ call, agent }: AskingProps) {
  const gate = call.approval as Approval;
  const { display = "decision" } = gate;
  const { busy, refusal, submit, answer } = useAnswer(call);
  const [text, setText] = useState("");
  const [reason, setReason] = useState<string>();
  const [confirming, setConfirming] = useState<Option>();
  const [editing, setEditing] = useState(false);
  const [edited, setEdited] = useState<Record<string, unknown>>();

  const takesText = display === "text" || (gate.allow_freeform && display !== "questions");
  const options = choices(gate);
  const usual = options.find((option) => !rejects(option));
  const complete = (response: Response): Response => ({
    args: edited,
    text: takesText && text.trim() ? text : undefined,
    reason: reason?.trim() || undefined,
    ...response,
  });
  const respond = (response: Response) => answer({ type: "respond", response: complete(response) });
  const picking = (option: Option): Response => ({
    option_id: option.id || undefined,
    approved: option.id && !isCustom(option) ? undefined : !rejects(option),
  });
  const pick = (option: Option) => (option.confirm ? setConfirming(option) : respond(picking(option)));

  const used = useRef<HTMLElement | null>(null);
  const aside = editing || Boolean(confirming);
  const noteButton = ({ target }: Event) => {
    if (!aside) used.current = (target as Element).closest("button");
  };
  useLayoutEffect(() => {
    if (!aside) takeFocus(used.current);
  }, [aside]);

  // With one plain way to say yes, the form's own button says it. Otherwise the options come after the edit.
  const direct = display === "decision" && usual && !usual.confirm && !usual.grants && !takesText;
  async function saveEdit(value: unknown) {
    const args = value as Record<string, unknown>;
    if (direct) return submit({ type: "respond", response: complete({ ...picking(usual), args }) });
    setEdited(args);
    setEditing(false);
  }

  const hints = Array.isArray(call.mcp?.hints) ? call.mcp.hints : [];
  const written = (gate.args_form?.default ?? {}) as object;
  const defaults = Object.entries(call.input ?? {}).filter(([name]) => !(name in written));
  const args = edited ? { ...Object.fromEntries(defaults), ...edited } : (call.input ?? {});
  // Code that the card above shows whole needn't be shown twice, unless it holds characters that hide.
  const isShown = (value: unknown) =>
    typeof value === "string" &&
    revealed(value) === value &&
    call.card?.nodes?.some((node) => node.$type === "Code" && node.text === value);
  const unseen = Object.entries(args).filter(([, value]) => !isShown(value));
  const listed = display === "select" || options.some((option) => option.description || option.grants);
  return (
    <Asking
      icon="shield"
      title={
        gate.prompt || (display === "decision" ? `Allow ${call.name} to run?` : `Before ${call.name} runs`)
      }
      agent={agent}
      aside={gate.expires && <Countdown until={gate.expires} />}
    >
      {gate.prompt && call.card?.custom && <div class="cs-note cs-name">{call.name}</div>}
      {hints.length > 0 && <div class="cs-note">The server says: {hints.join(", ")}</div>}
      {editing && gate.args_form && (
        <div ref={focusFirstField}>
          <SchemaForm
            schema={gate.args_form}
            value={edited}
            sparse
            submitLabel={direct ? usual.label || usual.id : "Use these"}
            onSubmit={saveEdit}
          >
            <Button onClick={() => setEditing(false)}>Cancel</Button>
          </SchemaForm>
        </div>
      )}
      {/* Hidden and not removed, so that answers stay, and so does the button that the focus returns to. */}
      <fieldset class="cs-stack" disabled={busy} hidden={editing} onClickCapture={noteButton}>
        {unseen.length > 0 && <Fields value={Object.fromEntries(unseen)} />}
        {takesText && <TextField label="Your answer" value={text} onInput={setText} />}
        {reason !== undefined && <TextField label="Reason" value={reason} onInput={setReason} focused />}
        {confirming && (
          <Confirm
            option={confirming}
            yes={() => respond(picking(confirming))}
            no={() => setConfirming(undefined)}
          />
        )}
        <Questionnaire
          questions={gate.questions}
          hidden={Boolean(confirming)}
          onSubmit={(answers) => respond({ answers })}
        >
          {listed && <OptionList options={options.filter((option) => option.id)} pick={pick} />}
          <div class="cs-buttons">
            {display === "questions" && (
              <button type="submit" class="cs-button" data-variant="primary">
                Submit
              </button>
            )}
            {takesText && display !== "decision" && (
              <Button variant="primary" disabled={!text.trim()} onClick={() => respond({})}>
                Submit
              </Button>
            )}
            {options
              .filter((option) => !listed || !option.id)
              .map((option) => (
                <Button
                  variant={option === usual && display === "decision" ? "primary" : undefined}
                  onClick={() => pick(option)}
                >
                  {option.label || option.id}
                </Button>
              ))}
            <span class="cs-buttons-rest">
              {gate.args_form && (
                <Button variant="ghost" onClick={() => setEditing(true)}>
                  Change arguments
                </Button>
              )}
              {display === "decision" && !takesText && reason === undefined && (
                <Button variant="ghost" onClick={() => setReason("")}>
                  Give a reason
                </Button>
              )}
            </span>
          </div>
        </Questionnaire>
      </fieldset>
      <Fault text={refusal} />
    </Asking>
  );
}

const focusFirstField = (box: HTMLElement | null) =>
  takeFocus(box?.querySelector("input, select, textarea, button") ?? null);

const TextField = (props: {
  label: string;
  value: string;
  focused?: boolean;
  onInput(text: string): void;
}) => (
  <textarea
    class="cs-input"
    rows={2}
    aria-label={props.label}
    placeholder={props.label}
    value={props.value}
    ref={props.focused ? takeFocus : undefined}
    onInput={(event) => props.onInput(event.currentTarget.value)}
  />
);

const Grants = ({ option: { grants } }: { option: Option }) =>
  grants ? <span class="cs-note">Grants: {grants.join(", ")}</span> : null;

const OptionList = ({ options, pick }: { options: Option[]; pick(option: Option): void }) => (
  <div class="cs-options">
    {options.map((option) => (
      <Button onClick={() => pick(option)}>
        <span>{option.label || option.id}</span>
        {option.description && <span class="cs-note">{option.description}</span>}
        <Grants option={option} />
      </Button>
    ))}
  </div>
);

const Confirm = ({ option, yes, no }: { option: Option; yes(): void; no(): void }) => (
  <div class="cs-stack" tabIndex={-1} ref={takeFocus}>
    <strong>
      {typeof option.confirm === "string" ? option.confirm : `${option.label || option.id}: are you sure?`}
    </strong>
    <Grants option={option} />
    <div class="cs-buttons">
      <Button onClick={no}>Back</Button>
      <Button variant="primary" onClick={yes}>
        Confirm
      </Button>
    </div>
  </div>
);

function Countdown({ until }: { until: number }) {
  const { now } = useChat();
  useTicking(1000);
  const left = Math.max(1, Math.ceil(until - now()));
  return <span class="cs-note">Expires in {left < 60 ? `${left} s` : duration(left)}</span>;
}
