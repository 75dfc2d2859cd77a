// Chooses the field for a shape, and draws those that hold other fields.
import type { ComponentChildren } from "preact";
import { Fault } from "../../common";
import { Icon } from "../../icons";
import { Group } from "../labelled";
import { asChosen, Chosen, join, memberOf, needsJson, starting, Typed } from "./draft";
import * as inputs from "./inputs";
import type { Member, Shape } from "./shape";

interface FieldProps {
  shape: Shape;
  draft: unknown;
  label: string;
  required: boolean;
  path: string;
  faults: Map<string, string>;
  /** Takes the new draft, and the path of the field that was edited. */
  onChange: (draft: unknown, path: string) => void;
}

export function titled(key: string): string {
  const words = key.replaceAll("_", " ").trim() || key;
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function Field(props: FieldProps) {
  const { shape, label, required, path } = props;
  const draft = starting(shape, props.draft, required);
  const onChange = (next: unknown) => props.onChange(next, path);
  const labelling = {
    label,
    hint: shape.hint,
    fault: props.faults.get(path),
    required: required && !shape.nullable,
  };
  const input = { shape, draft, labelling, onChange };
  if (needsJson(shape, draft)) return <inputs.JsonInput {...input} />;

  switch (shape.kind) {
    case "text":
      return <inputs.TextInput {...input} />;
    case "number":
      return <inputs.NumberInput {...input} />;
    case "date":
      return <inputs.DateInput {...input} />;
    case "date-time":
      return <inputs.DateTimeInput {...input} />;
    case "boolean":
      return <inputs.BooleanInput {...input} alone={!path} />;
    case "json":
      return <inputs.JsonInput {...input} />;
    case "choices":
      return <inputs.ChoicesInput {...input} options={shape.options} />;
    case "enum": {
      const settled = shape.options.length === 1 && draft != null && !shape.nullable;
      if (settled && path && !labelling.fault && !(draft instanceof Typed)) return null;
      return <inputs.EnumInput {...input} options={shape.options} />;
    }
    case "list": {
      const items: unknown[] = Array.isArray(draft) ? draft : [];
      return (
        <Group {...labelling} required={undefined}>
          {items.map((item, at) => (
            <Removable label={`${label} ${at + 1}`} onRemove={() => onChange(items.toSpliced(at, 1))}>
              <Field
                {...props}
                shape={shape.item()}
                draft={item}
                label={`${label} ${at + 1}`}
                required
                path={join(path, at)}
                onChange={(next, edited) => props.onChange(items.with(at, next), edited)}
              />
            </Removable>
          ))}
          {!(items.length >= Number(shape.schema.maxItems)) && (
            <Add label={`Add to ${label}`} onAdd={() => onChange([...items, undefined])} />
          )}
        </Group>
      );
    }
    case "object":
    case "tuple": {
      const tuple = shape.kind === "tuple";
      if (draft == null || draft instanceof Typed) {
        return (
          <Group {...labelling}>
            <Add label={`Add ${label}`} onAdd={() => onChange(tuple ? [] : {})} />
          </Group>
        );
      }
      const members = shape.members.map((member) => (
        <MemberField key={member.key} {...props} draft={draft} member={member} />
      ));
      if (!path && !tuple && !shape.nullable) {
        return (
          <>
            {members}
            <Fault text={labelling.fault} />
          </>
        );
      }
      const nested = <div class={tuple ? "cs-ui-pair" : "cs-ui-nested"}>{members}</div>;
      const removable = shape.nullable || (!required && shape.schema.default === undefined);
      return (
        <Group {...labelling} required={undefined}>
          {removable ? (
            <Removable label={label} onRemove={() => onChange(new Typed("", undefined))}>
              {nested}
            </Removable>
          ) : (
            nested
          )}
        </Group>
      );
    }
    case "union": {
      const chosen = asChosen(shape.branches, draft);
      const branch = shape.branches[chosen.branch];
      const nameOf = (one: Shape) =>
        one.title ?? one.typeName ?? titled(one.schema.type === "integer" ? "whole number" : one.kind);
      return (
        <Group {...labelling} fault={undefined}>
          <select
            class="cs-input"
            aria-label={`Kind of ${label}`}
            value={chosen.branch}
            onChange={(event) => onChange(new Chosen(Number(event.currentTarget.value), undefined))}
          >
            {shape.branches.map((one, at) => (
              <option value={at}>{nameOf(one)}</option>
            ))}
          </select>
          {branch && (
            <Field
              {...props}
              key={chosen.branch}
              shape={branch}
              draft={chosen.draft}
              label={nameOf(branch)}
              required={labelling.required}
              onChange={(next, edited) => props.onChange(new Chosen(chosen.branch, next), edited)}
            />
          )}
        </Group>
      );
    }
  }
}

function MemberField({
  member: { key, required, shape: shapeOf },
  ...props
}: FieldProps & { member: Member }) {
  const { draft } = props;
  const shape = shapeOf();
  const replaced = (next: unknown) =>
    Array.isArray(draft) ? Object.assign([...draft], { [key]: next }) : { ...(draft as object), [key]: next };
  return (
    <Field
      {...props}
      shape={shape}
      draft={memberOf(draft, key)}
      label={shape.title ?? (typeof key === "number" ? `${props.label} ${key + 1}` : titled(key))}
      required={required}
      path={join(props.path, key)}
      onChange={(next, edited) => props.onChange(replaced(next), edited)}
    />
  );
}

/** The button that was pressed may go, so the focus moves to what is last in its group. */
function refocus(event: Event, selector: string) {
  const group = (event.currentTarget as HTMLElement).closest("fieldset");
  setTimeout(() => {
    const last = [...(group?.querySelectorAll(":scope > .cs-ui-removable") ?? [])].at(-1);
    (
      last?.querySelector<HTMLElement>(selector) ?? group?.querySelector<HTMLElement>(":scope > button")
    )?.focus();
  });
}

const Add = ({ label, onAdd }: { label: string; onAdd: () => void }) => (
  <button
    type="button"
    class="cs-button"
    aria-label={label}
    onClick={(event) => {
      refocus(event, "input, select, textarea");
      onAdd();
    }}
  >
    <Icon name="plus" />
    Add
  </button>
);

const Removable = (props: { label: string; onRemove: () => void; children: ComponentChildren }) => (
  <div class="cs-ui-removable">
    {props.children}
    <button
      type="button"
      class="cs-icon-button"
      aria-label={`Remove ${props.label}`}
      onClick={(event) => {
        refocus(event, ":scope > button");
        props.onRemove();
      }}
    >
      <Icon name="close" />
    </button>
  </div>
);
