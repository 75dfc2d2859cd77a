import { expect, test, vi } from "vitest";
import * as highlight from "../../src/chunks/highlight";
import * as maths from "../../src/chunks/maths";
import type { Host } from "../../src/host/context";
import { offline, texts, view } from "./view";

// Browsers give MathML elements a style, which Temml sets. happy-dom doesn't.
Object.defineProperty(Element.prototype, "style", { get: () => ({}) });

function connected() {
  const asked = new Set<string>();
  const loadChunk = async (name: string) => asked.add(name) && { highlight, maths }[name];
  return { asked, ...view({ ...offline, loadChunk } as Host) };
}

test("each chunk loads on first use", async () => {
  const { root, show, asked } = connected();
  show("Costs $5\n\n```\nplain\n```");
  expect([...asked]).toEqual([]);
  show("Costs $5 or $10, and $x^2$ grows, unlike $\\nope$\n\n```py\nif a < 1: '&amp;'\n```");
  await vi.waitFor(() => expect(texts(root, "math msup, .cs-hl-keyword")).toEqual(["x2", "if"]));
  expect(texts(root, ".cs-tex, pre")).toEqual(["$\\nope$", "if a < 1: '&amp;'"]);
});

test("a long string keeps its colour where the code would otherwise be cut", async () => {
  const { root, show } = connected();
  const string = `"""\n${"if this were code\n".repeat(100)}"""`;
  show(`\`\`\`python\nx = ${string}\ny = None\n\`\`\``);
  await vi.waitFor(() => expect(texts(root, ".cs-hl-string")).toEqual([string]));
  expect(texts(root, ".cs-hl-keyword")).toEqual(["None"]);
});

test.each(["klingon", "constructor", "__proto__"])("%s is no language", (name) => {
  expect(highlight.highlight("x", name)).toBeUndefined();
});

test.each([
  "\\href{https://example.org}{x}",
  "\\url{https://example.org}",
  "\\includegraphics{https://example.org/a.png}",
  "\\class{jp-Button}{x}",
  "\\data{commandlinker-command=x}{x}",
  "\\style{position:fixed}{x}",
  "\\ref{a}",
  "\\def\\a#1{\\a{#1#1}}\\a x",
  `${"\\cancelto{a}{".repeat(7)}x${"}".repeat(7)}`,
  "\\begin{alignat}{3000}a&b\\end{alignat}",
  "\\raisebox{-9999em}{x}",
  "\\frac{1}",
])("%s is not typeset", (tex) => {
  expect(maths.typeset(tex, true)).toBeUndefined();
});

test("a label makes no id in the page", () => {
  const node = maths.typeset("\\begin{align}a&=b\\label{main}\\end{align}", true);
  expect(node?.querySelector("mtable")).toBeTruthy();
  expect(node?.querySelector("[id]")).toBeNull();
});

test("an enormous code block is highlighted only at its end", async () => {
  const seen: string[] = [];
  const counting = {
    highlight: (code: string, name: string) => seen.push(code) && highlight.highlight(code, name),
  };
  const { root, show } = view({ ...offline, loadChunk: async () => counting } as Host);
  const text = `- in a list\n  \`\`\`python\n${"  x = None  # note\n".repeat(1000)}`;
  show(text, true);
  await vi.waitFor(() => expect(root.querySelector(".cs-hl-keyword")).not.toBeNull());
  seen.length = 0;
  show(`${text}  y = 2`, true);
  expect(seen.join("")).toMatch(/y = 2$/);
  expect(seen.join("").length).toBeLessThan(1700);
});

test.each([
  "\\cancelto{0}{x} + \\cancelto{1}{y}",
  "\\begin{alignat}{2}a&=b\\end{alignat}",
  "\\begin{pmatrix}1&0\\\\0&1\\end{pmatrix}",
])("%s is typeset", (tex) => {
  expect(maths.typeset(tex, true)?.localName).toBe("math");
});
