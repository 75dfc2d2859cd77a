// Where a link points: in parentheses, in a definition, or written out.

export type Target = { href: string; title?: string };
export type Links = Record<string, Target | undefined>;

const balanced = (depth: number): string =>
  String.raw`(?:\\[^\s]|[^\s()\\]|\\(?=\s|$)${depth ? String.raw`|\(${balanced(depth - 1)}*\)` : ""})`;
const ADDRESS = String.raw`(?:<((?:\\.|[^<>\n\\])*)>|(?!<)(${balanced(4)}+))`;
const TITLE = String.raw`(?:\s+("(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|\((?:\\[^]|[^()\\])*\)))?`;
const LABEL = String.raw`\[((?:\\[^]|[^[\]\\]){0,999})\]`;

const INLINE = new RegExp(String.raw`\(\s*(?:${ADDRESS}${TITLE}\s*)?\)`, "y");
const REFERENCE = new RegExp(LABEL, "y");
const DEFINITION = new RegExp(String.raw`^ {0,3}(?!\[\^|\[\s*\])${LABEL}:\s*${ADDRESS}${TITLE}\s*$`);

const unescaped = (text: string) => text.replace(/\\([!-/:-@[-`{-~])/g, "$1");
const normal = (label: string) => label.trim().replace(/\s+/g, " ").toLowerCase().toUpperCase();
const target = ([angled, bare, title]: (string | undefined)[]): Target => ({
  href: unescaped(angled ?? bare ?? ""),
  title: title && unescaped(title.slice(1, -1)),
});

export function matchAt(pattern: RegExp, text: string, index: number) {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

export function definition(line: string): [label: string, Target] | undefined {
  const match = DEFINITION.exec(line);
  return match ? [normal(match[1] as string), target(match.slice(2))] : undefined;
}

/** The target of the brackets that span from `start` to `end`, and where the link ends. */
export function targetOf(text: string, start: number, end: number, links: Links) {
  const inline = matchAt(INLINE, text, end);
  if (inline) return { ...target(inline.slice(1)), end: end + inline[0].length };
  const reference = matchAt(REFERENCE, text, end);
  const own = matchAt(REFERENCE, text, start);
  const label = reference?.[1] || (own?.[0].length === end - start && own[1]);
  const found = label && links[normal(label)];
  return found ? { ...found, end: end + (reference?.[0].length ?? 0) } : undefined;
}

/** An address in running text, without the punctuation of the sentence around it. */
export function trimAddress(address: string): string {
  let depth = 0;
  let end = address.length;
  for (const { 0: mark, index } of address.matchAll(/[()]/g)) {
    depth += mark === "(" ? 1 : -1;
    if (depth >= 0) continue;
    end = index;
    break;
  }
  for (; ; end--) {
    const entity = address[end - 1] === ";" && /&\w+;$/.exec(address.slice(Math.max(0, end - 34), end));
    if (entity) end -= entity[0].length - 1;
    else if (!/[?!.,:;*_'"~]/.test(address[end - 1] ?? "")) return address.slice(0, end);
  }
}
