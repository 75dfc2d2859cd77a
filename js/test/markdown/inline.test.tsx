// @ts-expect-error The specification's examples come without types.
import { tests } from "commonmark-spec";
import { marked } from "marked";
import { expect, test, vi } from "vitest";
import { show } from "./view";

// The examples link to relative paths, which the view refuses. render.test.tsx covers that.
vi.mock("../../src/markdown/safe", () => ({ safeHref: (url: string) => url }));

/** Elements and their targets, without the wrappers and spacing that are ours to choose. */
function outline(node: Node): string {
  if (!(node instanceof Element)) return node.textContent?.replace(/\s/g, "") ?? "";
  const inside = [...node.childNodes].map(outline).join("");
  if (node.matches("div")) return inside;
  if (!node.matches("a")) return `<${node.localName}>${inside}</>`;
  const href = node.getAttribute("href");
  return href ? `<a ${decodeURI(href)} ${node.getAttribute("title") ?? ""}>${inside}</>` : inside;
}

function outlineOf(html: string): string {
  const root = document.createElement("div");
  root.innerHTML = html;
  return outline(root);
}

const SECTIONS =
  /^(Code spans|Emphasis and strong emphasis|Links|Autolinks|Hard line breaks|Textual content)$/;
const DIFFERENT = new Set([
  ...[491, 494], // HTML stays text.
  ...[602, 608, 611, 612], // A bare address is a link, as on GitHub.
  507, // A no-break space ends an address.
  541, // A definition is one line.
]);

const examples = (tests as { markdown: string; html: string; section: string; number: number }[]).filter(
  // HTML stays text and an image waits for a click, so their examples don't apply.
  ({ section, html, markdown, number }) =>
    SECTIONS.test(section) && !/<img/.test(html) && !/<(a|bar)\s/.test(markdown) && !DIFFERENT.has(number),
);

test("the examples are found", () => expect(examples.length).toBeGreaterThan(230));

test.each(examples)("CommonMark example $number", ({ markdown, html }) => {
  expect(outline(show(markdown)), markdown).toBe(outlineOf(html));
});

test.each([
  "See https://example.org/a_b_c, (https://example.org/x_(y)) or www.example.org/?q=1.",
  "**https://example.org/a**，然后 ~~https://example.org/~b~~ _https://example.org/c_",
  "https://example.org/pkg/__init__.py https://example.org/web/*/page https://example.org/a&copy;",
  "[https://example.org/a](https://example.org/b) [see https://example.org/a] https://example.org/a(b",
  "first_last+tag@example.org. _me@example.org_ a@b HTTPS://EXAMPLE.ORG http:// www.",
  "~~gone~~ a~~b~~c ~~ not ~~ a**~~b~~**c ~~**b**~~ x ~~~three~~~",
  "这是**重点**。**🐧**",
])("%j reads as on GitHub", (text) => {
  expect(outline(show(text))).toBe(outlineOf(marked.parse(text, { async: false })));
});

test("one tilde strikes nothing", () => {
  expect(outline(show("~5 to *6*~ or ~10~"))).toBe("<p>~5to<em>6</>~or~10~</>");
});
