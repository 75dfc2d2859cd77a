import { createContext, type RefObject } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Fault } from "../common";
import type * as ui from "../generated/ui";
import { Icon } from "../icons";
import { type Props, TreeContext, useCall, useHandler } from "./context";

interface FormScope {
  /** The current value of each control, by name. */
  values: Map<string, RefObject<unknown>>;
  faults?: Record<string, string>;
  busy?: boolean;
  live: boolean;
}

export const FormContext = createContext<FormScope | undefined>(undefined);

/** Moves the focus to the first field at fault, or back into a form that locking took it from. */
export function useFocusOnFault(refusal: unknown) {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!refusal) return;
    const find = (selector: string) => form.current?.querySelector<HTMLElement>(selector);
    const field = find("[aria-invalid=true]");
    const panel = field?.closest("[role=tabpanel][hidden]");
    if (panel) find(`[aria-controls="${panel.id}"]`)?.click();
    else (field ?? find("[type=submit]"))?.focus();
  }, [refusal]);
  return form;
}

export function Form({ node, children }: Props<ui.FormNode>) {
  const { invoke } = useContext(TreeContext);
  const { busy, refusal, run } = useCall();
  const [sent, setSent] = useState(false);
  const values = useRef<FormScope["values"]>(new Map()).current;
  const live = Boolean(invoke);
  const scope = useMemo(() => ({ values, faults: refusal?.fields, busy, live }), [refusal, busy, live]);
  const form = useFocusOnFault(refusal);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const ref = event.submitter?.dataset.ref ?? node.$action;
    // A button of a nested widget submits too, unless it says otherwise.
    if (!invoke || !ref || (event.submitter && !event.submitter.dataset.ref)) return;
    const payload = Object.fromEntries([...values].map(([name, value]) => [name, value.current]));
    run(() => invoke(ref, payload)).then(setSent);
  }

  const named = Object.keys(refusal?.fields ?? {});
  const placed = named.length > 0 && named.every((name) => values.has(name));
  return (
    <form
      class="cs-ui-form"
      ref={form}
      noValidate
      aria-busy={busy}
      onSubmit={submit}
      onInput={() => setSent(false)}
    >
      <FormContext.Provider value={scope}>
        {children}
        {!placed && <Fault text={refusal?.message} />}
        {node.$action && (
          <Button
            node={{
              ...node,
              $type: "Button",
              label: node.submit_label ?? "Submit",
              variant: "primary",
              submit: true,
            }}
          />
        )}
      </FormContext.Provider>
      {/* A handler's effect may be out of sight, so the form itself says that it went through. */}
      <div class="cs-ui-sent" role="status">
        {sent && !busy && (
          <>
            <Icon name="check" /> Submitted
          </>
        )}
      </div>
    </form>
  );
}

export function Button({ node }: { node: ui.ButtonNode }) {
  const form = useContext(FormContext);
  const send = useHandler(node.$action);
  const { busy, refusal, run } = useCall();
  const submits = node.submit && form;
  return (
    <div class="cs-ui-action">
      <button
        type={submits ? "submit" : "button"}
        class="cs-button"
        data-variant={node.variant}
        data-ref={node.$action}
        disabled={!send || node.disabled}
        // Not `disabled`, which would drop the keyboard's focus out of the chat.
        aria-disabled={busy || form?.busy}
        onClick={() => send && !submits && !form?.busy && run(() => send(null))}
      >
        {node.label}
      </button>
      <Fault text={refusal?.message} />
    </div>
  );
}
