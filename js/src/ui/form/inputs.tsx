// The fields for single values.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { own } from "../context";
import { Choices, Group, Labelled, type Labelling } from "../labelled";
import { parseJson, parseNumber, Typed } from "./draft";
import { type Option, type Shape, same } from "./shape";

export interface InputProps {
  shape: Shape;
  draft: unknown;
  labelling: Labelling;
  onChange: (draft: unknown) => void;
}

const textOf = (draft: unknown) => (draft instanceof Typed ? draft.text : String(draft ?? ""));
const rowsFor = (text: string) => Math.min(Math.max(text.split("\n").length, 3), 16);

export function TextInput({ shape: { schema }, draft, labelling, onChange }: InputProps) {
  const text = textOf(draft);
  const [startedLong] = useState(text.length > 100);
  const grown = useRef(false);
  const area = useRef<HTMLTextAreaElement>(null);
  const caret = useRef<number | undefined>(undefined);
  grown.current ||= text.includes("\n");
  const asked = /^(multi-?line|textarea)$/.test(String(schema.format)) || Number(schema.maxLength) > 200;
  const secret = schema.format === "password";
  const set = (next: string) => onChange(new Typed(next, next || undefined));

  /** A one-line field would drop line breaks, so it grows when it is given one. */
  function insert(event: Event, addition: string) {
    if (secret || !addition.includes("\n")) return;
    event.preventDefault();
    const { selectionStart: start, selectionEnd: end } = event.currentTarget as HTMLInputElement;
    caret.current = (start ?? text.length) + addition.length;
    set(text.slice(0, start ?? text.length) + addition + text.slice(end ?? text.length));
  }
  useLayoutEffect(() => {
    if (caret.current === undefined) return;
    area.current?.focus();
    area.current?.setSelectionRange(caret.current, caret.current);
    caret.current = undefined;
  });

  const example = Array.isArray(schema.examples) ? schema.examples[0] : undefined;
  const formats: Record<string, string> = { time: "14:30:00", duration: "PT1H30M" };
  const shared = {
    class: "cs-input",
    value: text,
    placeholder: typeof example === "string" ? example : own(formats, String(schema.format)),
    onInput: (event: { currentTarget: { value: string } }) => set(event.currentTarget.value),
  };
  const code = Boolean(schema.contentMediaType);
  return (
    <Labelled {...labelling}>
      {(ties) =>
        !secret && (asked || code || startedLong || grown.current) ? (
          <textarea
            ref={area}
            rows={rowsFor(text)}
            data-code={code || undefined}
            spellcheck={!code}
            {...shared}
            {...ties}
          />
        ) : (
          <input
            {...({ type: secret ? "password" : "text" } as { type: "text" })}
            autocomplete="off"
            onKeyDown={(event) => event.key === "Enter" && event.shiftKey && insert(event, "\n")}
            onPaste={(event) => insert(event, event.clipboardData?.getData("text") ?? "")}
            {...shared}
            {...ties}
          />
        )
      }
    </Labelled>
  );
}

export function NumberInput({ shape, draft, labelling, onChange }: InputProps) {
  const { minimum: low, maximum: high, exclusiveMinimum: above, exclusiveMaximum: below } = shape.schema;
  const bounds = Object.entries({ "at least": low, "more than": above, "at most": high, "less than": below })
    .filter(([, bound]) => typeof bound === "number")
    .map((pair) => pair.join(" "));
  const range = typeof low === "number" && typeof high === "number" ? `${low} to ${high}` : bounds.join(", ");
  return (
    <Labelled {...labelling}>
      {(ties) => (
        // type="number" would report a mistyped number as an empty field.
        <input
          type="text"
          class="cs-input"
          inputMode={Number(low ?? above) >= 0 ? "decimal" : undefined}
          autocomplete="off"
          placeholder={range}
          value={textOf(draft)}
          onInput={(event) => onChange(parseNumber(event.currentTarget.value, shape))}
          {...ties}
        />
      )}
    </Labelled>
  );
}

/** A half-filled date reads as "", which must not pass for an empty field. */
const unfinished = (input: HTMLInputElement) => (input.validity?.badInput ? "Complete the date." : undefined);

export function DateInput({ draft, labelling, onChange }: InputProps) {
  function set({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    const fault = unfinished(input);
    if (input.value === textOf(draft) && fault === (draft as Typed | undefined)?.options?.fault) return;
    onChange(new Typed(input.value, input.value || undefined, { fault }));
  }
  return (
    <Labelled {...labelling}>
      {(ties) => (
        <input
          type="date"
          class="cs-input"
          max="9999-12-31"
          value={textOf(draft)}
          onInput={set}
          onKeyUp={set}
          {...ties}
        />
      )}
    </Labelled>
  );
}

function localOffset(clock: string): string {
  const minutes = -new Date(clock).getTimezoneOffset();
  const pad = (number: number) => String(Math.floor(number)).padStart(2, "0");
  return `${minutes < 0 ? "-" : "+"}${pad(Math.abs(minutes) / 60)}:${pad(Math.abs(minutes) % 60)}`;
}

/** The clock time is never converted: the zone beside it says what it means. */
export function DateTimeInput({ draft, labelling, onChange }: InputProps) {
  const parts = typeof draft === "string" ? draft.match(/^(.{16}(?::\d\d)?)[.\d]*(.*)$/) : null;
  const clock = draft instanceof Typed ? draft.text : (parts?.[1]?.replace(" ", "T") ?? "");
  const zone = (draft instanceof Typed ? draft.options.zone : parts?.[2]) ?? "local";
  const [givenZone] = useState(zone);
  function set(clock: string, zone: string, fault?: string) {
    const value =
      clock && clock + (clock.length === 16 ? ":00" : "") + (zone === "local" ? localOffset(clock) : zone);
    onChange(new Typed(clock, value || undefined, { zone, fault }));
  }
  function edit({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    const fault = unfinished(input);
    if (fault || input.value.padEnd(19, ":00") !== clock.padEnd(19, ":00")) set(input.value, zone, fault);
  }
  const zones = { [givenZone]: `UTC${givenZone}`, local: "Local time", Z: "UTC", "": "No time zone" };
  return (
    <Labelled {...labelling}>
      {(ties) => (
        <div class="cs-ui-pair">
          <input
            type="datetime-local"
            class="cs-input"
            max="9999-12-31T23:59"
            value={clock}
            onInput={edit}
            onKeyUp={edit}
            {...ties}
          />
          <select
            class="cs-input"
            aria-label="Time zone"
            value={zone}
            onChange={(event) => set(clock, event.currentTarget.value)}
          >
            {Object.entries(zones).map(([value, label]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
        </div>
      )}
    </Labelled>
  );
}

export function JsonInput({ draft, labelling, onChange }: InputProps) {
  const text = draft instanceof Typed ? draft.text : draft == null ? "" : JSON.stringify(draft, null, 2);
  return (
    <Labelled {...labelling}>
      {(ties) => (
        <textarea
          class="cs-input"
          data-code
          rows={rowsFor(text)}
          placeholder="JSON"
          spellcheck={false}
          value={text}
          onInput={(event) => onChange(parseJson(event.currentTarget.value))}
          {...ties}
        />
      )}
    </Labelled>
  );
}

export function EnumInput({ options, draft, labelling, onChange }: InputProps & { options: Option[] }) {
  const at = options.findIndex((option) => same(option.value, draft));
  const choose = (label: string) => {
    const option = options[labels.indexOf(label)];
    onChange(option ? option.value : new Typed("", undefined));
  };
  // An option's value is its label, made distinct: 1 and "1" may both be on offer.
  const labels = options.map(({ label }, at) =>
    options.findIndex((one) => one.label === label) < at ? `${label} (${at + 1})` : label,
  );
  return (
    <Labelled {...labelling}>
      {(ties) => (
        <select
          class="cs-input"
          value={labels[at] ?? ""}
          onChange={(event) => choose(event.currentTarget.value)}
          {...ties}
        >
          <option value="">{labelling.required ? "Choose…" : "Not set"}</option>
          {labels.map((label) => (
            <option value={label}>{label}</option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export function ChoicesInput({ options, draft, labelling, onChange }: InputProps & { options: Option[] }) {
  const chosen: unknown[] = Array.isArray(draft) ? draft : [];
  const isChosen = (at: number) => chosen.some((value) => same(value, options[at]?.value));
  const toggle = (at: number) =>
    onChange(
      isChosen(at)
        ? chosen.filter((value) => !same(value, options[at]?.value))
        : [...chosen, options[at]?.value],
    );
  return (
    <Group {...labelling} required={undefined}>
      <Choices
        multiple
        labels={options.map(({ label }) => label)}
        invalid={!!labelling.fault}
        isChosen={isChosen}
        onChoose={toggle}
      />
    </Group>
  );
}

const YES_NO = [
  { label: "Yes", value: true },
  { label: "No", value: false },
];

export function BooleanInput(props: InputProps & { alone: boolean }) {
  const { shape, draft, labelling, onChange } = props;
  if (shape.nullable || (!labelling.required && shape.schema.default === undefined)) {
    return <EnumInput {...props} options={YES_NO} />;
  }
  // When it is the whole answer, an untouched box must not pass for a "no".
  return props.alone ? (
    <Group {...labelling}>
      <Choices
        labels={["Yes", "No"]}
        invalid={!!labelling.fault}
        isChosen={(at) => draft === !at}
        onChoose={(at) => onChange(!at)}
      />
    </Group>
  ) : (
    <Labelled inline {...labelling} required={undefined}>
      {(ties) => (
        <input
          type="checkbox"
          checked={draft === true}
          onChange={(event) => onChange(event.currentTarget.checked)}
          {...ties}
        />
      )}
    </Labelled>
  );
}
