// A draft is the JSON value itself, with a wrapper wherever the person has typed or chosen.
// So whatever they did not touch is submitted exactly as it came.
import { isRecord, own } from "../context";
import { isLongInteger, LongInteger, parseKeepingDigits } from "./long-integer";
import { branchOf, fits, type Shape } from "./shape";

/** What is in a field, and what it means: a value, or a fault. */
export class Typed {
  constructor(
    readonly text: string,
    readonly value: unknown,
    readonly options: { fault?: string; json?: boolean; zone?: string } = {},
  ) {}
}

/** A union's chosen branch, and the draft for it. */
export class Chosen {
  constructor(
    readonly branch: number,
    readonly draft: unknown,
  ) {}
}

export const join = (path: string, key: string | number) => (path ? `${path}.${key}` : String(key));

export const memberOf = (draft: unknown, key: string | number) =>
  typeof draft === "object" && draft ? own(draft as Record<string, unknown>, String(key)) : undefined;

export const needsJson = (shape: Shape, draft: unknown) =>
  shape.kind === "json" ||
  (draft instanceof Typed ? draft.options.json : !(draft instanceof Chosen) && !fits(shape, draft));

export const asChosen = (branches: Shape[], draft: unknown) =>
  draft instanceof Chosen ? draft : new Chosen(branchOf(branches, draft), draft);

/** What a field holds before it is touched: the given value, else the default, else the least it needs. */
export function starting(shape: Shape, draft: unknown, required: boolean): unknown {
  if (draft !== undefined) return draft;
  if (shape.schema.default !== undefined) return shape.schema.default;
  if (!required || shape.nullable) return undefined;
  if (shape.kind === "enum" && shape.options.length === 1) return shape.options[0]?.value;
  if (shape.kind === "list" || shape.kind === "choices" || shape.kind === "tuple") return [];
  return shape.kind === "object" ? {} : undefined;
}

export function parseNumber(text: string, { schema }: Shape): Typed {
  const trimmed = text.trim();
  const value = Number(trimmed);
  if (!trimmed) return new Typed(text, undefined);
  const limit = (name: string) => (typeof schema[name] === "number" ? schema[name] : Number.NaN);
  const checks: [boolean, string][] = [
    [!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(trimmed) || !Number.isFinite(value), "a number"],
    [schema.type === "integer" && !Number.isInteger(value), "a whole number"],
    [value < limit("minimum"), `at least ${limit("minimum")}`],
    [value > limit("maximum"), `at most ${limit("maximum")}`],
    [value <= limit("exclusiveMinimum"), `more than ${limit("exclusiveMinimum")}`],
    [value >= limit("exclusiveMaximum"), `less than ${limit("exclusiveMaximum")}`],
  ];
  const need = checks.find(([failed]) => failed)?.[1];
  const exact = isLongInteger(trimmed) ? new LongInteger(trimmed) : value;
  return new Typed(text, exact, { fault: need && `Enter ${need}.` });
}

export function parseJson(text: string): Typed {
  let fault: string | undefined;
  let value: unknown;
  try {
    value = text.trim() ? parseKeepingDigits(text) : undefined;
  } catch {
    fault = 'Enter JSON, such as {"a": 1}, [1, 2] or "text" in quotes.';
  }
  return new Typed(text, value, { fault, json: true });
}

export interface Reading {
  faults: Map<string, string>;
  /** The path of every field that is drawn. */
  paths: Set<string>;
  /** Whether to leave out the defaults that were not touched, which the reader fills in itself. */
  sparse?: boolean;
}

/** The value to submit, or undefined to leave it out. Faults are added to `reading`. */
export function read(
  shape: Shape,
  given: unknown,
  required: boolean,
  path: string,
  reading: Reading,
): unknown {
  const draft = starting(shape, given, required);
  reading.paths.add(path);
  if (reading.sparse && given === undefined && !required) return undefined;
  let value = draft;
  if (draft instanceof Typed) {
    value = draft.value;
    if (draft.options.fault) {
      reading.faults.set(path, draft.options.fault);
      return undefined;
    }
  } else if (needsJson(shape, draft)) {
    value = draft;
  } else if (shape.kind === "number" && isLongInteger(draft)) {
    value = new LongInteger(draft);
  } else if (shape.kind === "union") {
    const chosen = asChosen(shape.branches, draft);
    const branch = shape.branches[chosen.branch];
    const needed = (required && !shape.nullable) || chosen.draft != null;
    if (branch && draft !== null) value = read(branch, chosen.draft, needed, path, reading);
  } else if (shape.kind === "boolean" && draft === undefined && required && !shape.nullable && path) {
    value = false; // An unticked box.
  } else if (shape.kind === "list" && Array.isArray(draft)) {
    value = draft.map((item, at) => read(shape.item(), item, true, join(path, at), reading));
  } else if ((shape.kind === "object" || shape.kind === "tuple") && draft != null) {
    const members = shape.members.map(({ key, required, shape }) => {
      return [key, read(shape(), memberOf(draft, key), required, join(path, key), reading)] as const;
    });
    const merged = Object.entries({ ...(isRecord(draft) && draft), ...Object.fromEntries(members) });
    value =
      shape.kind === "tuple"
        ? members.map(([, member]) => member)
        : Object.fromEntries(merged.filter(([, member]) => member !== undefined));
  }
  if (value !== undefined) return value;
  // Emptying a field must not bring its default back unseen.
  if (shape.nullable && (required || draft !== undefined)) return null;
  const hasDefault = shape.schema.default != null;
  if (hasDefault && shape.kind === "text") return "";
  if ((required || hasDefault) && !reading.faults.has(path)) reading.faults.set(path, "This is required.");
}

/** Moves each of the kernel's faults to the nearest field that is drawn. */
export function placeFaults(fields: Record<string, string>, paths: Set<string>): Map<string, string> {
  const placed = new Map<string, string>();
  for (const [path, fault] of Object.entries(fields)) {
    let at = path;
    const rest: string[] = [];
    if (!paths.has(path)) {
      at = "";
      // Pydantic puts a union's branch in the path, where no field has it.
      for (const step of path.split(".")) {
        if (paths.has(join(at, step))) [at, rest.length] = [join(at, step), 0];
        else rest.push(step);
      }
    }
    const text = rest.length ? `${rest.join(".")}: ${fault}` : String(fault);
    placed.set(at, placed.has(at) ? `${placed.get(at)} ${text}` : text);
  }
  return placed;
}
