import type { ComponentChildren } from "preact";
import { Fault } from "../common";
import { useUniqueId } from "./context";

export interface Labelling {
  label: string;
  hint?: string;
  fault?: string;
  required?: boolean;
}

/** What ties an input to its label, hint and fault. */
export interface Ties {
  id: string;
  "aria-invalid": boolean;
  "aria-required"?: boolean;
  "aria-describedby"?: string;
}

/** One input with its label. With `inline`, the label follows it, as a checkbox's does. */
export function Labelled(
  props: Labelling & { inline?: boolean; children: (ties: Ties) => ComponentChildren },
) {
  const { hint, fault, required } = props;
  const id = useUniqueId();
  const described = [hint && `${id}-hint`, fault && `${id}-fault`].filter(Boolean).join(" ") || undefined;
  const input = props.children({
    id,
    "aria-invalid": !!fault,
    "aria-required": required,
    "aria-describedby": described,
  });
  const label = (
    <label class="cs-ui-label" for={id} data-required={required || undefined}>
      {props.label}
    </label>
  );
  return (
    <div class="cs-ui-field">
      {props.inline ? (
        <div class="cs-ui-choice">
          {input}
          {label}
        </div>
      ) : (
        <>
          {label}
          {input}
        </>
      )}
      {hint && (
        <div class="cs-ui-caption" id={`${id}-hint`}>
          {hint}
        </div>
      )}
      <Fault text={fault} id={`${id}-fault`} />
    </div>
  );
}

/** Several inputs under one label. */
export function Group({
  label,
  hint,
  fault,
  required,
  children,
}: Labelling & { children: ComponentChildren }) {
  const id = useUniqueId();
  return (
    <fieldset class="cs-ui-field" aria-describedby={fault ? id : undefined}>
      <legend class="cs-ui-label" data-required={required || undefined}>
        {label}
      </legend>
      {hint && <div class="cs-ui-caption">{hint}</div>}
      {children}
      <Fault text={fault} id={id} />
    </fieldset>
  );
}

/** Radio buttons, or with `multiple`, checkboxes. */
export function Choices(props: {
  labels: string[];
  multiple?: boolean;
  disabled?: boolean;
  invalid?: boolean;
  isChosen: (at: number) => boolean;
  onChoose: (at: number) => void;
}) {
  const name = useUniqueId();
  return (
    <div class="cs-ui-choices">
      {props.labels.map((label, at) => (
        <label class="cs-ui-choice">
          <input
            {...({ type: props.multiple ? "checkbox" : "radio" } as { type: "checkbox" })}
            name={name}
            checked={props.isChosen(at)}
            disabled={props.disabled}
            aria-invalid={props.invalid}
            onChange={() => props.onChoose(at)}
          />
          {label}
        </label>
      ))}
    </div>
  );
}
