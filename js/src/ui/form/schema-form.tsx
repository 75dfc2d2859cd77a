import type { ComponentChildren } from "preact";
import { useErrorBoundary, useMemo, useState } from "preact/hooks";
import { Button, Fault } from "../../common";
import { asRefusal, useCall } from "../context";
import { useFocusOnFault } from "../forms";
import { placeFaults, type Reading, read } from "./draft";
import { Field } from "./field";
import { type JsonSchema, type Shape, shapeOf } from "./shape";

interface SchemaFormProps {
  schema: JsonSchema;
  value?: unknown;
  /** Names the field, where the schema is not an object's. */
  label?: string;
  submitLabel?: string;
  /** Leaves out the defaults that were not touched. */
  sparse?: boolean;
  onSubmit: (value: unknown) => Promise<unknown>;
  /** More buttons, beside Submit. */
  children?: ComponentChildren;
}

/** A form for any JSON Schema. What is typed stays until the schema or the given value really changes. */
export function SchemaForm(props: SchemaFormProps) {
  const key = useMemo(() => JSON.stringify([props.schema, props.value]), [props.schema, props.value]);
  return <Editor key={key} {...props} />;
}

/** An object's fields are the form itself, so where it may be null, that is a button and not a field. */
function rootShape(schema: JsonSchema): [Shape, takesNone: boolean] {
  const shape = shapeOf(schema);
  if (shape.kind !== "object" || !shape.nullable) return [shape, false];
  const given = { ...shape.schema, default: shape.schema.default ?? undefined };
  return [{ ...shape, schema: given, nullable: false }, true];
}

function Editor({
  schema,
  value,
  label,
  submitLabel = "Submit",
  sparse,
  onSubmit,
  children,
}: SchemaFormProps) {
  const [broken] = useErrorBoundary(); // A schema that we cannot draw can still be answered, as JSON.
  const [shape, takesNone] = useMemo(() => rootShape(broken ? true : schema), [broken]);
  const [draft, setDraft] = useState<unknown>(() => value ?? undefined);
  const [faults, setFaults] = useState(new Map<string, string>());
  const [refused, setRefused] = useState<{ message?: string }>();
  const { busy, run } = useCall();
  const form = useFocusOnFault(refused);

  function submit(event: Event) {
    event.preventDefault();
    const reading: Reading = { faults: new Map(), paths: new Set(), sparse };
    send(read(shape, draft, true, "", reading), reading);
  }

  function send(answer: unknown, reading: Reading) {
    setFaults(reading.faults);
    setRefused(reading.faults.size ? {} : undefined);
    if (reading.faults.size) return;
    let refusal: typeof refused;
    run(async () => {
      try {
        await onSubmit(answer);
      } catch (error) {
        const { fields, message } = asRefusal(error);
        const placed = placeFaults(fields, reading.paths);
        setFaults(placed);
        refusal = placed.size ? {} : { message };
      }
      // Only once the fields are unlocked can one of them take the focus.
    }).then(() => refusal && setRefused(refusal));
  }

  function change(next: unknown, edited: string) {
    setDraft(() => next);
    const stale = (path: string) => path === edited || path.startsWith(`${edited}.`) || !edited;
    setFaults(new Map([...faults].filter(([path]) => !stale(path))));
  }

  function submitOnShortcut(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) submit(event);
  }

  return (
    <form
      class="cs-ui-form mathjax_ignore"
      ref={form}
      noValidate
      aria-busy={busy}
      onSubmit={submit}
      onKeyDown={submitOnShortcut}
    >
      <fieldset class="cs-ui-col" disabled={busy}>
        <Field
          shape={shape}
          draft={draft}
          label={label || shape.title || "Answer"}
          required
          path=""
          faults={faults}
          onChange={change}
        />
      </fieldset>
      <Fault text={refused?.message} />
      <fieldset class="cs-ui-buttons" disabled={busy}>
        <button type="submit" class="cs-button" data-variant="primary">
          {submitLabel}
        </button>
        {takesNone && (
          <Button onClick={() => send(null, { faults: new Map(), paths: new Set() })}>
            Answer with none
          </Button>
        )}
        {children}
      </fieldset>
    </form>
  );
}
