import fc from "fast-check";
import { marked } from "marked";
import { afterEach, expect, test, vi } from "vitest";
import * as tokens from "../../src/markdown/tokens";
import { answers, junk, SEED } from "./answers";
import { markup, show, view } from "./view";

const options = { seed: SEED, numRuns: 100 };
afterEach(() => vi.restoreAllMocks());

test("an answer streamed by the character shows no marks, and ends as the unstreamed one", () => {
  fc.assert(
    fc.property(answers(true), (text) => {
      const { root, show: grow } = view();
      for (let end = 0; end <= text.length; end++) {
        const shown = grow(text.slice(0, end), true).cloneNode(true) as Element;
        for (const whole of shown.querySelectorAll(".cs-tex")) whole.remove();
        expect(shown.textContent, text.slice(0, end)).not.toMatch(/[*_~`$\\[\]()|#>&!-]|\p{Surrogate}/u);
      }
      grow(text);
      expect(markup(root)).toBe(markup(show(text)));
    }),
    { ...options, numRuns: 50 },
  );
}, 60_000);

test("blocks come out as marked reads them", () => {
  const outline = (node: Node): string => {
    if (!(node instanceof Element)) return node.textContent?.replace(/\s/g, "") ?? "";
    if (node.matches(".cs-code-head")) return "";
    const inside = [...node.childNodes].map(outline).join("");
    return node.matches("div, li > p, tbody") ? inside : `<${node.localName}>${inside}</>`;
  };
  fc.assert(
    fc.property(answers(false), (text) => {
      const reference = document.createElement("div");
      reference.innerHTML = marked.parse(text, { async: false });
      for (const box of reference.querySelectorAll("p > input")) box.parentElement?.before(box);
      expect(outline(show(text))).toBe(outline(reference));
    }),
    options,
  );
}, 60_000);

test("junk makes nothing dangerous, and ends the same however it is cut", () => {
  const allowed =
    /^(div|span|p|h\d|[uo]l|li|input|blockquote|hr|br|pre|code|em|strong|del|a|table|t\w+|button|svg|path)$/;
  fc.assert(
    fc.property(junk, fc.integer({ min: 1, max: 9 }), (text, step) => {
      const { root, show: grow } = view();
      const check = () => {
        for (const element of root.querySelectorAll("*")) {
          expect(element.localName).toMatch(allowed);
          expect(element.getAttributeNames().join(" ")).not.toMatch(/\bon|src|commandlinker/);
          if (element.localName === "a") expect(element.getAttribute("href")).toMatch(/^(https?|mailto):/);
        }
      };
      for (let end = 0; end < text.length; end += step) {
        grow(text.slice(0, end), true);
        check();
      }
      grow(text);
      check();
      expect(markup(root)).toBe(markup(show(text)));
    }),
    { ...options, numRuns: 200 },
  );
}, 60_000);

test("finished blocks keep their nodes, through more pages and the end of the stream", () => {
  const unit = "Some **bold** text.\n\n```js\nlet x;\n```\n\n| a |\n|---|\n| 1 |\n\n- one\n\n";
  const { root, show: grow } = view();
  const all = (node: Node): Node[] => [node, ...[...node.childNodes].flatMap(all)];
  const text = unit.repeat(60);
  const before = all(grow(`${unit.repeat(5)}Some`, true));
  for (let end = unit.length * 6; end < text.length; end += 50) grow(text.slice(0, end), true);
  grow(text);
  const after = new Set(all(root));
  expect(before.slice(0, -1).filter((node) => !after.has(node))).toEqual([]);
});

test("a text that is replaced is read afresh", () => {
  const { root, show: grow } = view();
  grow("[a]: https://example.org\n\n- one\n- two\n", true);
  grow("[a] again");
  expect(markup(root)).toBe(markup(show("[a] again")));
});

test("a reference resolves when its definition arrives", () => {
  const { root, show: grow } = view();
  grow("See [the docs][d].\n\nMore\n\n", true);
  grow("See [the docs][d].\n\nMore\n\n[D]: https://example.org/docs");
  expect(root.querySelector("a")?.getAttribute("href")).toBe("https://example.org/docs");
});

test.each([
  ["Costs $5 or $10", "Costs $5 or $10"],
  ["2*3 and snake_case and a[0", "2*3 and snake_case and a[0"],
  ["这是**重点", "这是重点"],
  ["so $\\frac{a", "so "],
])("while streaming, %j reads %j", (text, shown) => {
  expect(show(text, true).textContent).toBe(shown);
});

const SHAPES: Record<string, [string, string]> = {
  paragraph: ["", "Some **bold** words. "],
  CJK: ["", "这是**一段**没有空格的文字"],
  maths: ["", "$x_1$ *and* "],
  list: ["", "- an *item*\n"],
  "nested list": ["1. top\n", "   - an *item*\n"],
  quote: ["", "> a *line*\n>\n"],
  table: ["| a | b |\n|---|---|\n", "| *1* | 2 |\n"],
};

test.each(Object.entries(SHAPES))(
  "one enormous %s is lexed only at its end",
  (_, [head, unit]) => {
    const text = head + unit.repeat(Math.ceil(9000 / unit.length));
    const { root, show: grow } = view();
    for (let end = 0; end < text.length; end += 331) grow(text.slice(0, end), true);
    grow(text, true);
    const lexed = vi.spyOn(tokens, "tokenize");
    const first = root.querySelector("em, strong")?.firstChild;
    grow(text + unit, true);
    expect(lexed).toHaveBeenCalled();
    expect(lexed.mock.calls.reduce((sum, [source]) => sum + source.length, 0)).toBeLessThan(4500);
    expect(root.querySelector("em, strong")?.firstChild).toBe(first);
    grow(text + unit);
    expect(markup(root)).toBe(markup(show(text + unit)));
    expect(root.textContent).not.toContain("*");
  },
  60_000,
);

test.each([">", "- ", "[", "*a ", "![[a](", "`a``", "\\(", "$a ", "<a ", "_*", "|", "[a]("])(
  "thousands of %j are drawn",
  (unit) => {
    for (const streaming of [true, false]) {
      expect(show(`${unit.repeat(3000)}x\n\nend`, streaming).textContent).toMatch(/end$/);
    }
  },
  60_000,
);
