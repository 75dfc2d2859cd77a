import { act } from "preact/test-utils";
import { afterEach, expect, test, vi } from "vitest";
import { Code, CopyButton, SafeImage, safeHref } from "../../src/markdown";
import { show, texts, view } from "./view";

afterEach(() => vi.restoreAllMocks());

test.each([
  ["Costs $5 or $10, and $x^2$ grows", ["$x^2$"]],
  ["$5-$10, US$5 or US$6, 5$/10$, **$5** or **$x**", []],
  ["$HOME/$USER, `$a$`, \\$a\\$ and \\[1\\]", []],
  ["[a](https://example.org/$a$b) https://example.org/$a$", []],
  ["*the $a*b$ and $n$th $2^k$*", ["$a*b$", "$n$", "$2^k$"]],
  ["\\(a_1\\) \\[b_2\\] $$c$$ $ d^2 $", ["\\(a_1\\)", "\\[b_2\\]", "$$c$$", "$ d^2 $"]],
  ["$$\na\n=\n- b \\\\[2pt] c\n$$", ["$$\na\n=\n- b \\\\[2pt] c\n$$"]],
])("the maths in %j", (text, maths) => {
  expect(texts(show(text), ".cs-tex")).toEqual(maths);
});

test("HTML stays text, and entities are decoded once", () => {
  const html = '<b onclick="f()">x</b> <!-- c -->';
  expect(show(`${html} &lt;i&gt; &amp;lt; &#38;amp; \`&lt;\``).textContent).toBe(
    `${html} <i> &lt; &amp; &lt;`,
  );
});

test("links open apart from the page, and only to the web or mail", () => {
  const root = show(
    "[a](https://example.org/?a=1&amp;b) www.example.org me@example.org [b](/tree) [c](java&#115;cript:f())",
  );
  const links = [...root.querySelectorAll('a[target="_blank"][rel="noopener noreferrer"]')];
  expect(links.map((link) => link.getAttribute("href"))).toEqual([
    "https://example.org/?a=1&b",
    "http://www.example.org/",
    "mailto:me@example.org",
  ]);
  expect(root.querySelectorAll("a")).toHaveLength(3);
  expect([" JavaScript:f()", "java\nscript:f()", "//example.org", "data:,x"].filter(safeHref)).toEqual([]);
});

test("a table is aligned, and may follow a sentence directly", () => {
  const root = show("Look:\n| a | b | c |\n|:-|:-:|-:|\n| x \\| y | 1<br>2 |");
  expect(texts(root, "p, td")).toEqual(["Look:", "x | y", "12", ""]);
  expect([...root.querySelectorAll("td")].map((cell) => cell.dataset.align)).toEqual([
    "left",
    "center",
    "right",
  ]);
  expect(root.querySelectorAll("td br")).toHaveLength(1);
});

test("a long numbered list counts on across its pages", () => {
  const lists = show("3. x\n".repeat(70)).querySelectorAll("ol");
  expect([...lists].map((list) => list.getAttribute("start"))).toEqual(["3", "35", "67"]);
});

test("bullets indented by two spaces nest under a number", () => {
  expect(texts(show("1. a\n  - b\n2. c"), "ol ul li")).toEqual(["b"]);
});

test("a remote image waits for a click, and a changed URL for another", () => {
  const { root, draw } = view();
  draw(<SafeImage src="https://user@example.org/a.png" alt="Plot" />);
  expect(root.querySelector("img")).toBeNull();
  expect(root.textContent).toBe("PlotLoad image from example.org");
  act(() => root.querySelector("button")?.click());
  expect(root.querySelector("img")?.alt).toBe("Plot");
  draw(<SafeImage src="https://user@example.org/a.png?secret" alt="Plot" />);
  expect(root.querySelector("img")).toBeNull();
});

test("an embedded image shows at once, however long, and other sources are text", () => {
  const url = `data:image/png;base64,${"A".repeat(20_000)}`;
  expect(show(`Here ![a](${url}) it is`).querySelector("img")?.getAttribute("src")).toBe(url);
  const root = show("![a](data:text/html,x) ![b](/files/b.png)");
  expect(root.querySelector("img, button")).toBeNull();
  expect(root.textContent).toBe("a b");
});

test("Copy takes the whole of a long code block", async () => {
  const write = vi.spyOn(navigator.clipboard, "writeText").mockResolvedValue();
  const code = "x = 1\n\n".repeat(1000);
  const root = view().draw(<Code code={code} language="python" />);
  expect(root.querySelector("pre")?.textContent).toBe(code);
  await act(async () => root.querySelector("button")?.click());
  expect(write).toHaveBeenCalledWith(code);
});

test("Copy falls back to the copy command where the clipboard is refused", async () => {
  vi.spyOn(navigator.clipboard, "writeText").mockRejectedValue(new Error("refused"));
  const root = view().draw(<CopyButton text={() => "late"} />);
  const copied: unknown[] = [];
  document.execCommand = () => copied.push(root.querySelector("textarea")?.value) > 0;
  root.querySelector("button")?.click();
  await vi.waitFor(() => expect(root.querySelector("button")?.title).toBe("Copied"));
  expect(copied).toEqual(["late"]);
  expect(root.querySelector("textarea")).toBeNull();
});
