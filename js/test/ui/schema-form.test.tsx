import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Refusal } from "../../src/host/context";
import { type JsonSchema, SchemaForm } from "../../src/ui";
import { click, enter, faultOf, field, root, settle, show } from "./page";

async function open(schema: JsonSchema, value?: unknown) {
  const onSubmit = vi.fn(async (_: unknown) => {});
  await show(null);
  await show(<SchemaForm schema={schema} value={value} onSubmit={onSubmit} />);
  const submitted = async () => {
    onSubmit.mockClear();
    await click("Submit");
    return onSubmit.mock.calls[0]?.[0];
  };
  return { onSubmit, submitted };
}

const object = (properties: object, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
const optional = (schema: object) => ({ anyOf: [schema, { type: "null" }], default: null });
const text = { type: "string" };

test("a bounded number is checked before it is sent, and a long one keeps its digits", async () => {
  const { submitted } = await open({ type: "integer", minimum: 1 });
  for (const [typed, fault] of [
    ["", "This is required."],
    ["1x", "Enter a number."],
    ["1.5", "Enter a whole number."],
    ["0", "Enter at least 1."],
  ]) {
    await enter("Answer", typed as string);
    expect([await submitted(), faultOf("Answer")]).toEqual([undefined, fault]);
  }
  await enter("Answer", "7");
  expect(await submitted()).toBe(7);
  await enter("Answer", "9007199254740993");
  expect(await submitted()).toEqual({ $integer: "9007199254740993" });
});

test("a lone boolean must be chosen", async () => {
  const { submitted } = await open({ type: "boolean" });
  expect(await submitted()).toBeUndefined();
  await settle(() => field("No").click());
  expect(await submitted()).toBe(false);
});

test("each kind of field gives its JSON type", async () => {
  const properties = {
    day: { type: "string", format: "date" },
    size: { $ref: "#/$defs/Size" },
    tags: { type: "array", items: { enum: ["a", "b"] } },
    pair: { type: "array", prefixItems: [text, { type: "number" }] },
    sure: { type: "boolean" },
    note: optional(text),
    titled: {
      oneOf: [
        { const: "r", title: "Red" },
        { const: "g", title: "Green" },
      ],
    },
    anything: {},
  };
  const { submitted } = await open({
    ...object(properties),
    $defs: { Size: { enum: [1, 2], title: "Size type" } },
  });
  const typed = {
    Day: "2030-01-02",
    Size: "2",
    "Pair 1": "x",
    "Pair 2": "1e3",
    Titled: "Green",
    Anything: '{"a": [1]}',
  };
  for (const [label, value] of Object.entries(typed)) await enter(label, value);
  await settle(() => field("b").click());
  expect(await submitted()).toEqual({
    day: "2030-01-02",
    size: 2,
    tags: ["b"],
    pair: ["x", 1000],
    sure: false,
    note: null,
    titled: "g",
    anything: { a: [1] },
  });
});

test("editing a time keeps its zone", async () => {
  const { submitted } = await open({ type: "string", format: "date-time" }, "2030-01-02T03:04:05.678+09:00");
  expect(await submitted()).toBe("2030-01-02T03:04:05.678+09:00");
  await enter("Answer", "2030-01-02T10:00");
  expect(await submitted()).toBe("2030-01-02T10:00:00+09:00");
});

test("emptying a field does not bring back its default", async () => {
  const { submitted } = await open(
    object({ a: { ...text, default: "x" }, b: { ...optional(text), default: "y" } }, []),
  );
  expect(await submitted()).toEqual({ a: "x", b: "y" });
  for (const label of ["A", "B"]) await enter(label, "");
  expect(await submitted()).toEqual({ a: "", b: null });
});

test("a recursive model grows on demand, and a kernel's fault lands beside its field", async () => {
  const Item = object(
    { name: text, parts: { type: "array", items: { $ref: "#/$defs/Item" }, default: [] } },
    ["name"],
  );
  const { onSubmit, submitted } = await open({ $ref: "#/$defs/Item", $defs: { Item } });
  await enter("Name", "top");
  await click("Add to Parts");
  const inner = root.querySelectorAll("input")[1] as HTMLInputElement;
  await enter(inner, "leaf");
  onSubmit.mockRejectedValueOnce(new Refusal("No", { "parts.0.Item.name": "Taken.", "": "Try again." }));
  expect(await submitted()).toEqual({ name: "top", parts: [{ name: "leaf", parts: [] }] });
  expect(inner.parentElement?.querySelector("[role=alert]")?.textContent).toBe("Taken.");
  expect(root.textContent).toContain("Try again.");
  await click("Remove Parts 1");
  expect(await submitted()).toEqual({ name: "top", parts: [] });
});

test("a union opens on the branch of its value, and can be switched", async () => {
  const pet = (kind: string, more: object) => ({
    title: kind,
    ...object({ kind: { const: kind }, ...more }),
  });
  const schema = { oneOf: [pet("cat", { lives: { type: "integer" } }), pet("dog", { trick: text })] };
  const { submitted } = await open(schema, { kind: "dog", trick: "sit" });
  expect(field("Trick").value).toBe("sit");
  await enter(root.querySelector("select") as Element, "0");
  await enter("Lives", "9");
  expect(await submitted()).toEqual({ kind: "cat", lives: 9 });
});

test("typing survives a redraw with an equal schema", async () => {
  const { onSubmit } = await open(object({ name: text }));
  await enter("Name", "Ad");
  await show(<SchemaForm schema={object({ name: text })} onSubmit={onSubmit} />);
  expect(field("Name").value).toBe("Ad");
});

test("whatever the schema, an untouched value is submitted as it came", async () => {
  const { schema } = fc.letrec<{ schema: object }>((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom<object>(
        text,
        { type: "number" },
        { type: "boolean" },
        { enum: [1, "a"] },
        { $ref: "#" },
        { $ref: "#/nope" },
        { ...text, format: "date-time" },
        { type: ["string", "number"] },
        { properties: 5, items: 5, anyOf: 5 },
      ),
      tie("schema").map((items) => ({ type: "array", items })),
      fc.array(tie("schema"), { maxLength: 2 }).map((anyOf) => ({ anyOf })),
      fc.tuple(tie("schema"), tie("schema")).map(([a, b]) => object({ a, toString: b }, [])),
    ),
  }));
  const json = fc.jsonValue({ maxDepth: 2 });
  const value = fc
    .oneof(json, fc.record({ a: json, other: json }, { noNullPrototype: true }))
    .filter((one) => one !== null);
  const property = fc.asyncProperty(schema, value, async (schema, value) => {
    const { submitted } = await open(schema as JsonSchema, value);
    expect(JSON.stringify(await submitted())).toBe(JSON.stringify(value));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
}, 60_000);

test("an object that may be null shows its fields at once, and can be answered with none", async () => {
  const { onSubmit, submitted } = await open(optional(object({ name: text })));
  expect([await submitted(), faultOf("Name")]).toEqual([undefined, "This is required."]);
  await enter("Name", "Ada");
  expect(await submitted()).toEqual({ name: "Ada" });
  await click("Answer with none");
  expect(onSubmit).toHaveBeenLastCalledWith(null);
});
