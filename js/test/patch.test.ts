import { expect, test } from "vitest";
import { applyPatch } from "../src/host/patch";

test("sets, appends, deletes and shortens without touching the old state", () => {
  const old = { messages: [{ text: "a" }, { text: "b", status: "running" }, { text: "c" }], kept: {} };
  const before = structuredClone(old);
  const next = applyPatch(old, [
    [["messages", 1, "text"], "c", 1],
    [["messages", 1, "status"]],
    [["messages", "length"], 2],
    [["running"], null],
  ]);
  expect(next).toEqual({ messages: [{ text: "a" }, { text: "bc" }], kept: {}, running: null });
  expect(old).toEqual(before);
  expect(next.kept).toBe(old.kept);
  expect(next.messages[0]).toBe(old.messages[0]);
});

test("an argument named __proto__ is only an argument", () => {
  const next = applyPatch({ input: {} }, [
    [["input", "__proto__"], { a: 1 }],
    [["input", "__proto__", "b"], 2],
  ]);
  expect(JSON.stringify(next)).toBe('{"input":{"__proto__":{"a":1,"b":2}}}');
  expect({}).not.toHaveProperty("b");
});
