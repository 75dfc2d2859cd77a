// Every export is a control, named as on the wire.
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type * as ui from "../generated/ui";
import { asRefusal, own, type Props, TreeContext, useHandler } from "./context";
import { FormContext } from "./forms";
import { Choices, Group, Labelled } from "./labelled";

type Control = Pick<ui.InputNode, "label" | "name" | "required" | "disabled" | "$action">;

/** Holds a control's value, which a redraw replaces only if the kernel gives a different one. */
function useControl<T>(node: Control, given: T, { keepRefused = false } = {}) {
  const { invoke } = useContext(TreeContext);
  const form = useContext(FormContext);
  const send = useHandler(node.$action);
  const [, redraw] = useState({});
  const [refusal, setRefusal] = useState<string>();
  const value = useRef(given);
  const sync = useRef({ given, accepted: given, send, sending: false, waiting: false }).current;
  sync.send = send;
  if (given !== sync.given) {
    // The echo of what we sent must not undo what the person did since.
    if (!sync.sending && given !== sync.accepted) value.current = given;
    sync.given = sync.accepted = given;
  }

  const name = node.name || node.label;
  const values = form?.values;
  useLayoutEffect(() => {
    values?.set(name, value);
    return () => void (values?.get(name) === value && values.delete(name));
  }, [values, name]);

  function edit(next: T) {
    value.current = next;
    redraw({});
  }

  /** One call at a time. Changes made meanwhile are not lost: the last one follows. */
  async function commit(next: T) {
    edit(next);
    sync.waiting = true;
    if (sync.sending) return;
    sync.sending = true;
    while (sync.waiting && sync.send) {
      sync.waiting = false;
      const sent = value.current;
      try {
        await sync.send(sent);
        sync.accepted = sent;
        setRefusal(undefined);
      } catch (error) {
        setRefusal(asRefusal(error).message);
        if (!keepRefused && !sync.waiting) edit(sync.accepted);
      }
    }
    sync.sending = false;
  }

  const off = !invoke || Boolean(node.disabled);
  return {
    value: value.current,
    edit,
    commit,
    off,
    busy: form?.busy,
    disabled: off || form?.busy,
    labelling: { label: node.label, required: node.required, fault: refusal ?? own(form?.faults, name) },
  };
}

type Changed = { currentTarget: { value: string } };

export function Input({ node }: Props<ui.InputNode>) {
  const control = useControl(node, node.value ?? "", { keepRefused: true });
  const shared = {
    class: "cs-input",
    value: control.value,
    placeholder: node.placeholder,
    disabled: control.off,
    readOnly: control.busy,
    onInput: (event: Changed) => control.edit(event.currentTarget.value),
    onChange: (event: Changed) => control.commit(event.currentTarget.value),
  };
  return (
    <Labelled {...control.labelling}>
      {(ties) =>
        node.kind === "multiline" ? (
          <textarea rows={3} {...shared} {...ties} />
        ) : (
          // type="number" would report a mistyped number as an empty field.
          <input
            type="text"
            inputMode={node.kind === "number" && (node.min ?? -1) >= 0 ? "decimal" : undefined}
            {...shared}
            {...ties}
          />
        )
      }
    </Labelled>
  );
}

export function Select({ node }: Props<ui.SelectNode>) {
  const { value, commit, disabled, labelling } = useControl(node, node.value ?? "");
  return (
    <Labelled {...labelling}>
      {(ties) => (
        <select
          class="cs-input"
          value={value}
          disabled={disabled}
          onChange={(event) => commit(event.currentTarget.value)}
          {...ties}
        >
          {!node.value && <option value="">{node.placeholder || "Choose…"}</option>}
          {node.options.map((option) => (
            <option value={option}>{option}</option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export function RadioGroup({ node }: Props<ui.RadioGroupNode>) {
  const { value, commit, disabled, labelling } = useControl(node, node.value ?? "");
  return (
    <Group {...labelling}>
      <Choices
        labels={node.options}
        disabled={disabled}
        invalid={!!labelling.fault}
        isChosen={(at) => node.options[at] === value}
        onChoose={(at) => commit(node.options[at] ?? "")}
      />
    </Group>
  );
}

export function Checkbox({ node }: Props<ui.CheckboxNode>) {
  const { value, commit, disabled, labelling } = useControl(node, node.value ?? false);
  return (
    <Labelled inline {...labelling}>
      {(ties) => (
        <input
          type="checkbox"
          checked={value}
          disabled={disabled}
          onChange={(event) => commit(event.currentTarget.checked)}
          {...ties}
        />
      )}
    </Labelled>
  );
}

export function DatePicker({ node }: Props<ui.DatePickerNode>) {
  const { value, edit, commit, disabled, labelling } = useControl(node, node.value ?? "", {
    keepRefused: true,
  });
  // Typing 2027 passes through the years 2, 20 and 202.
  const change = ({ currentTarget: { value } }: Changed) => (value.startsWith("0") ? edit : commit)(value);
  return (
    <Labelled {...labelling}>
      {(ties) => (
        <input
          type="date"
          class="cs-input"
          value={value}
          min={node.min ?? undefined}
          max={node.max ?? undefined}
          disabled={disabled}
          onChange={change}
          {...ties}
        />
      )}
    </Labelled>
  );
}

export function Slider({ node }: Props<ui.SliderNode>) {
  const { min = 0, max = 100, step = 1 } = node;
  const { value, edit, commit, disabled, labelling } = useControl(node, node.value ?? min);
  return (
    <Labelled {...labelling} required={undefined}>
      {(ties) => (
        <div class="cs-ui-slider">
          <input
            type="range"
            min={min}
            max={max}
            step={step}
            value={value}
            disabled={disabled}
            onInput={(event) => edit(Number(event.currentTarget.value))}
            onChange={(event) => commit(Number(event.currentTarget.value))}
            {...ties}
          />
          <span aria-hidden="true">{value}</span>
        </div>
      )}
    </Labelled>
  );
}
