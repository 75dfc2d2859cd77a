// Reads a JSON Schema as the kind of field that edits it, one level at a time, since schemas may recurse.
import { isRecord, own } from "../context";
import { isLongInteger } from "./long-integer";

export type JsonSchema = Record<string, unknown> | boolean;
type Schema = Record<string, unknown>;

export interface Option {
  label: string;
  value: unknown;
}

export interface Member {
  key: string | number;
  required: boolean;
  shape: () => Shape;
}

export type Shape = {
  schema: Schema;
  nullable: boolean;
  title?: string;
  typeName?: string;
  hint?: string;
} & (
  | { kind: "text" | "number" | "boolean" | "date" | "date-time" | "json" }
  | { kind: "enum" | "choices"; options: Option[] }
  | { kind: "list"; item: () => Shape }
  | { kind: "object" | "tuple"; members: Member[] }
  | { kind: "union"; branches: Shape[] }
);

const MAX_DEPTH = 12;
const text = (value: unknown) => (typeof value === "string" && value ? value : undefined);
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function follow(root: unknown, ref: string): unknown {
  if (!/^#(\/|$)/.test(ref)) return undefined;
  const steps = ref.split("/").slice(1);
  return steps.reduce<unknown>((at, step) => {
    const name = step
      .replace(/(%[0-9a-f]{2})+/gi, safeDecode)
      .replaceAll("~1", "/")
      .replaceAll("~0", "~");
    return typeof at === "object" && at ? own(at as Schema, name) : undefined;
  }, root);
}

function safeDecode(part: string) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Merges `$ref` and a lone `allOf` into the schema. The target's title names a type, not this field. */
function resolve(given: unknown, root: unknown): Schema {
  let schema = isRecord(given) ? given : {};
  for (let hops = 0; hops < MAX_DEPTH; hops++) {
    const { $ref, allOf, ...rest } = schema;
    const target = typeof $ref === "string" ? follow(root, $ref) : list(allOf).length === 1 && list(allOf)[0];
    if (!isRecord(target)) break;
    const { title, ...inherited } = target;
    schema = { typeName: title, ...inherited, ...rest };
  }
  return schema;
}

const labelOf = (value: unknown) => (typeof value === "string" && value ? value : JSON.stringify(value));

export function shapeOf(given: unknown, root: unknown = given, depth = 0): Shape {
  const schema = resolve(given, root);
  const types = Array.isArray(schema.type) ? schema.type : [schema.type];
  const base = {
    schema,
    nullable: types.includes("null") || list(schema.enum).includes(null),
    title: text(schema.title),
    typeName: text(schema.typeName),
    hint: text(schema.description),
  };
  const inner = (child: unknown) => () => shapeOf(child, root, depth + 1);
  if (depth > MAX_DEPTH || schema.allOf || schema.$ref) return { ...base, kind: "json" };

  if ("const" in schema || Array.isArray(schema.enum)) {
    const values = "const" in schema ? [schema.const] : list(schema.enum);
    const names = "const" in schema ? [] : list(schema.enumNames);
    const options = values.map((value, at) => ({ value, label: text(names[at]) ?? labelOf(value) }));
    return { ...base, kind: "enum", options: options.filter(({ value }) => value !== null) };
  }

  const real = types.filter((type) => type !== "null");
  const { anyOf, oneOf, title, description, default: _, ...shared } = schema;
  const alternatives = real.length > 1 ? real.map((type) => ({ ...shared, type })) : list(anyOf ?? oneOf);
  if (alternatives.length && !schema.properties) {
    const filled = alternatives.filter((branch) => resolve(branch, root).type !== "null");
    // Unions count heavily against the depth, because their branches are all read at once.
    const branches = filled.map((branch) => shapeOf(branch, root, depth + (filled.length > 1 ? 4 : 1)));
    const nullable =
      base.nullable || filled.length < alternatives.length || branches.some((one) => one.nullable);
    const [first] = branches;
    if (!first) return { ...base, nullable, kind: "json" };
    if (branches.every((branch) => branch.kind === "enum")) {
      const options = branches.flatMap((branch) =>
        (branch as { options: Option[] }).options.map((option) =>
          "const" in branch.schema && branch.title ? { ...option, label: branch.title } : option,
        ),
      );
      return { ...base, nullable, kind: "enum", options };
    }
    // A Decimal is a number or its text, and text keeps every digit.
    const decimal = branches.length === 2 && branches[1]?.schema.format === "decimal";
    if (branches.length > 1 && !decimal) return { ...base, nullable, kind: "union", branches };
    const only = branches[1] ?? first;
    const merged = { ...only.schema, ...schema, type: only.schema.type };
    return { ...only, schema: merged, nullable, title: base.title, hint: base.hint ?? only.hint };
  }

  const type = real[0] ?? (schema.properties ? "object" : undefined);
  if (type === "string") {
    return {
      ...base,
      kind: schema.format === "date" || schema.format === "date-time" ? schema.format : "text",
    };
  }
  if (type === "number" || type === "integer") return { ...base, kind: "number" };
  if (type === "boolean") return { ...base, kind: "boolean" };
  if (type === "array") {
    const places = list(schema.prefixItems ?? schema.items);
    if (places.length) {
      return {
        ...base,
        kind: "tuple",
        members: places.map((one, key) => ({ key, required: true, shape: inner(one) })),
      };
    }
    const item = inner(schema.items);
    const sample = item();
    if (sample.kind === "enum" && sample.options.length <= 30)
      return { ...base, kind: "choices", options: sample.options };
    return sample.kind === "json" ? { ...base, kind: "json" } : { ...base, kind: "list", item };
  }
  const properties = Object.entries(isRecord(schema.properties) ? schema.properties : {});
  const isEmptyModel = schema.properties && !schema.additionalProperties;
  if (type === "object" && (properties.length || isEmptyModel)) {
    const required = list(schema.required);
    const members = properties.map(([key, one]) => ({
      key,
      required: required.includes(key),
      shape: inner(one),
    }));
    return { ...base, kind: "object", members };
  }
  return { ...base, kind: "json" };
}

export const same = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b);

/** Whether the shape's field can show the value. One that it can't is edited as JSON, and so is not lost. */
export function fits(shape: Shape, value: unknown): boolean {
  if (value == null) return true;
  const offered = (options: Option[], one: unknown) => options.some((option) => same(option.value, one));
  switch (shape.kind) {
    case "text":
      return typeof value === "string" || typeof value === "number";
    case "date":
      return typeof value === "string" && /^\d{4}-\d\d-\d\d$/.test(value);
    case "date-time":
      return typeof value === "string" && /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(value);
    case "number":
      return typeof value === "number" || isLongInteger(value);
    case "boolean":
      return typeof value === "boolean";
    case "enum":
      return offered(shape.options, value);
    case "choices":
      return Array.isArray(value) && value.every((one) => offered(shape.options, one));
    case "list":
      return Array.isArray(value) && value.length <= 200;
    case "tuple":
      return Array.isArray(value) && value.length <= shape.members.length;
    case "object":
      return isRecord(value);
    case "union":
      return branchOf(shape.branches, value) >= 0;
    case "json":
      return true;
  }
}

/** The branch of a union that a value belongs to, or -1. Objects are told apart by their members. */
export function branchOf(branches: Shape[], value: unknown): number {
  const matches = (branch: Shape) =>
    branch.kind === "text"
      ? typeof value === "string"
      : fits(branch, value) &&
        (branch.kind !== "object" ||
          branch.members.every(({ key, required, shape }) => {
            const member = own(value as Schema, String(key));
            return member === undefined ? !required : fits(shape(), member);
          }));
  return value == null ? 0 : branches.findIndex(matches);
}
