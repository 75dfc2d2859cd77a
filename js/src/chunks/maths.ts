// Typesets untrusted TeX as MathML.
import temml from "temml";
import css from "temml/dist/Temml-Local.css" with { type: "text" };

const MAX_LENGTH = 4000;
const MAX_NESTING = 24;
// Temml counts expansions but not their size, so a macro that doubles its argument would never end.
const DEFINES_MACRO = /\\(?:[gex]?def|(?:future)?let|(?:re)?newcommand|providecommand)(?![a-zA-Z])/;
// These build their argument more than once, so nesting them takes exponential time.
const REPEATS_ARGUMENT = /\\(?:cancelto|(?:math)?llap|equilibrium)/g;
// Temml loops over the number of columns that alignat is given, however large.
const ODD_ENVIRONMENT = /\\begin(?![a-zA-Z])(?!\s*\{(?:[a-z]+at\*?\}\s*\{\d\d?|[a-zA-Z]+(?<!at)\*?)\})/;
const HUGE_LENGTH = /(?<![\d.])\d{3,}(?:\.\d*)?em/;
const ELEMENT = /^(?:m[a-z]+|semantics|none|span)$/;
const REFUSED_ATTRIBUTE = /^(?:id|name|href|src|on.*|data-.*|.*:.*)$/;

function nesting(tex: string): number {
  let depth = 0;
  let deepest = 0;
  for (const [mark] of tex.matchAll(/\\.|[{}]/g)) {
    if (mark === "{") deepest = Math.max(deepest, ++depth);
    else if (mark === "}") depth--;
  }
  return deepest;
}

function isAffordable(tex: string): boolean {
  if (tex.length > MAX_LENGTH || DEFINES_MACRO.test(tex) || ODD_ENVIRONMENT.test(tex)) return false;
  const copies = 3 ** (tex.match(REPEATS_ARGUMENT)?.length ?? 0);
  return tex.length * copies <= MAX_LENGTH * 8 && nesting(tex) <= MAX_NESTING;
}

/** The formula as an element, or nothing if the TeX is faulty or asks for more than maths. */
export function typeset(tex: string, displayMode: boolean): Element | undefined {
  if (!isAffordable(tex)) return;
  let root: Element;
  try {
    const options = { displayMode, throwOnError: true, trust: false, maxSize: [20, 200] as [number, number] };
    // The public `render` refuses to run in a page without a doctype.
    root = temml.__renderToMathMLTree(tex, options).toNode();
  } catch {
    return;
  }
  // Even with `trust` off, \ref makes a link and \label an id.
  for (const element of [root, ...root.querySelectorAll("*")]) {
    if (!ELEMENT.test(element.localName)) return;
    for (const { name, value } of [...element.attributes]) {
      if (HUGE_LENGTH.test(value)) return;
      if (REFUSED_ATTRIBUTE.test(name) || /url\(|\\/i.test(value)) element.removeAttribute(name);
    }
  }
  return root;
}

const styled = new WeakSet<Node>();

/** Adds Temml's rules once to the document or shadow root of `element`, confined to our own formulas. */
export function addStyles(element: Element): void {
  const root = element.getRootNode();
  const parent = root instanceof ShadowRoot ? root : element.ownerDocument.head;
  if (styled.has(parent)) return;
  styled.add(parent);
  const style = document.createElement("style");
  // Its one font would be a request to the page's server, which doesn't have it.
  style.textContent = `.cs-maths{${css.replace(/@font-face\s*\{[^}]*\}/g, "")}}`;
  parent.append(style);
}
