import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Refusal } from "../../src/host/context";
import { Fields, Tree, type WireNode } from "../../src/ui";
import { button, click, enter, faultOf, field, pending, root, settle, show } from "./page";

const go = { $type: "Button", label: "Go", $action: "go" };
const table = {
  $type: "Table",
  columns: [{ name: "n", numeric: true }],
  rows: [["1"], [null]],
  total: 5,
  page_size: 2,
  $action: "t",
};
const cells = () => [...root.querySelectorAll("td")].map((cell) => cell.textContent);

test("without a kernel, content shows and controls are disabled", async () => {
  await show(<Tree nodes={[go, table, { $type: "Input", label: "Name", value: "Ada" }]} />);
  expect([button("Go").disabled, field("Name").disabled, field("Name").value]).toEqual([true, true, "Ada"]);
  expect(cells()).toEqual(["1", "null"]);
  expect(root.querySelectorAll("button")).toHaveLength(1);
});

test("a button takes one click at a time, and shows a refusal", async () => {
  const call = pending();
  const invoke = vi.fn(() => call.promise);
  await show(<Tree nodes={[go]} invoke={invoke} />);
  await settle(() => [button("Go").click(), button("Go").click()]);
  expect(invoke.mock.calls).toEqual([["go", null]]);
  expect(button("Go").getAttribute("aria-disabled")).toBe("true");
  await settle(() => call.reject(new Refusal("Too late.")));
  expect(root.querySelector("[role=alert]")?.textContent).toBe("Too late.");
  await click("Go");
  expect(invoke).toHaveBeenCalledTimes(2);
});

test("a form keeps half-typed input through a redraw, and shows faults by their fields", async () => {
  const form = (...before: WireNode[]) => [
    {
      $type: "Form",
      $action: "f",
      children: [
        ...before,
        { $type: "Input", label: "Name", name: "name" },
        { $type: "Slider", label: "n", min: 2 },
      ],
    },
  ];
  const invoke = vi.fn().mockRejectedValue(new Refusal("No", { name: "Taken." }));
  await show(<Tree nodes={form()} invoke={invoke} />);
  await enter("Name", "Ad");
  await show(<Tree nodes={form({ $type: "Input", label: "New" })} invoke={invoke} />);
  await click("Submit");
  expect(invoke.mock.calls).toEqual([["f", { name: "Ad", n: 2, New: "" }]]);
  expect(faultOf("Name")).toBe("Taken.");
});

test("a change made during a call follows it, and a refused one is undone", async () => {
  const first = pending();
  const invoke = vi.fn().mockReturnValueOnce(first.promise).mockRejectedValue(new Refusal("No."));
  await show(<Tree nodes={[{ $type: "Slider", label: "n", $action: "s" }]} invoke={invoke} />);
  for (const value of ["1", "2", "3"]) await enter("n", value);
  await settle(() => first.resolve(null));
  expect(invoke.mock.calls.map(([, value]) => value)).toEqual([1, 3]);
  expect([field("n").value, faultOf("n")]).toEqual(["1", "No."]);
});

test("a table keeps its sort and page, and reads them again from new data", async () => {
  const invoke = vi.fn(async (ref, { page, sort }) => ({ rows: [[`${ref} ${page} ${sort}`]] }));
  await show(<Tree nodes={[table]} invoke={invoke} />);
  await click("n");
  await click("Last page");
  await show(<Tree nodes={[go, { ...table }]} invoke={invoke} />);
  expect(cells()).toEqual(["t 2 0"]);
  expect(root.textContent).toContain("Rows 5–5 of 5");
  await show(<Tree nodes={[{ ...table, total: 3, $action: "u" }]} invoke={invoke} />);
  await settle();
  expect(cells()).toEqual(["u 1 0"]);
});

test("an unchanged node is not drawn again, and one that throws harms no other", async () => {
  const Widget = vi.fn(() => <b>widget</b>);
  const Broken = () => {
    throw new Error("broken");
  };
  const [extra, kept] = [{ Widget, Broken }, { $type: "Widget" }];
  for (const title of ["one", "two"]) {
    const nodes = [{ $type: "Card", title, children: [kept, { $type: "Broken" }] }];
    await show(<Tree nodes={nodes} extra={extra} invoke={async () => title} />);
  }
  expect(root.textContent).toBe("twowidgetThis part could not be drawn.");
  expect(Widget).toHaveBeenCalledTimes(1);
});

test("a chart without its library shows its numbers", async () => {
  const series = [{ name: "sum", x: [0, 1], y: [1234.5, null] }];
  await show(
    <Tree nodes={[{ $type: "Chart", kind: "bar", x_type: "category", categories: ["a", "b"], series }]} />,
  );
  await settle();
  expect(cells()).toEqual(["a", "1,234.5", "b", "null"]);
});

test("a tree that is too deep is one placeholder", async () => {
  let node: WireNode = go;
  for (let depth = 0; depth < 5000; depth++) node = { $type: "Col", children: [node] };
  await show(<Tree nodes={[node]} />);
  expect(root.textContent).toContain("too deep");
});

test("no tree breaks the view or becomes markup", async () => {
  const types =
    `Header Text Caption Markdown Code Fact Badge Icon Image Alert Progress Card Col Row Box Carousel
    Tabs ListView ListViewItem Table Chart Form Button Input Select RadioGroup Checkbox DatePicker Slider
    constructor __proto__ script`.split(/\s+/);
  const hostile = ["<img src=x onerror=alert(1)>", "javascript:alert(1)", "https://example.invalid/a.png"];
  const text = fc.constantFrom(...hostile, "constructor", "sparkline", "time");
  const forged = { type: "script", props: { children: "1" }, constructor: null };
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant(forged));
  const sound = {
    ...Object.fromEntries(
      "text label value title name src kind tone x_type $action".split(" ").map((name) => [name, text]),
    ),
    ...Object.fromEntries("options labels categories".split(" ").map((name) => [name, fc.array(text)])),
    ...Object.fromEntries(
      "total page_size height gap".split(" ").map((name) => [name, fc.integer({ min: 1 })]),
    ),
    rows: fc.array(fc.array(text)),
    columns: fc.array(fc.record({ name: text })),
    series: fc.array(
      fc.record({ name: text, x: fc.array(fc.double({ noNaN: true })), y: fc.array(fc.nat()) }),
    ),
  };
  const damage = fc.dictionary(fc.constantFrom("children", "$key", "$type", ...Object.keys(sound)), odd, {
    maxKeys: 1,
  });
  const node = fc
    .tuple(fc.constantFrom(...types), fc.record(sound), damage)
    .map(([$type, props, broken]) => ({ $type, ...props, ...broken }));
  const tree = fc
    .tuple(node, fc.array(fc.oneof(node, odd), { maxLength: 3 }))
    .map(([parent, children]) => ({ children, ...parent }));
  const invoke = vi.fn();
  const property = fc.asyncProperty(tree, async (bad) => {
    await show(<Tree nodes={[bad as WireNode, { $type: "Text", text: "still here" }]} invoke={invoke} />);
    expect(root.firstElementChild?.lastElementChild?.textContent).toBe("still here");
    expect(root.querySelector("script, img, [onerror], [href^=javascript]")).toBeNull();
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(invoke).not.toHaveBeenCalled();
}, 60_000);

test("Fields hides nothing", async () => {
  const long = `${"line\n".repeat(5000)}the end`;
  await show(
    <Fields
      value={{ code: long, path: "a\u202etxt.exe", list: [0, false], empty: "", nested: { x: null } }}
    />,
  );
  expect(root.querySelector("pre")?.textContent).toBe(long);
  expect(root.textContent).toContain("5,001 linespatha⟨U+202E⟩txt.exelist0falseemptyemptynestedxnone");
});
