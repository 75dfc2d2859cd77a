// Inline Markdown as CommonMark and GitHub read it. A library for this would be a third of the bundle,
// which every chat sends and compiles before it can draw. The tests hold it to the specification.
import { emphasise, type Run, runAt } from "./emphasis";
import { type Links, matchAt, type Target, targetOf, trimAddress } from "./links";

/** "text" may hold entities. "verbatim" is shown as it is. */
export type Token =
  | { type: "text"; text: string }
  | { type: "verbatim" | "code"; text: string }
  | { type: "address"; text: string; href: string; source: string }
  | { type: "br" }
  | { type: "em" | "strong" | "del"; children: Token[] }
  | ({ type: "link" | "image"; children: Token[] } & Target);

const EMAIL = /[\w.+-]+@[\w-]+(?:\.[\w-]*[a-z\d])+(?![a-z\d-])/;
const MARK = new RegExp(
  String.raw`\\[!-/:-@[-\x60{-~\n]|(?<! ) {2,}\n|\x60+|\*+|_+|~+|!?\[|[\]<]|(?:https?://|www\.)(?=[a-z\d-])|(?<![a-z\d.+-])(?!_)${EMAIL.source}`,
  "gi",
);
const CODE = /(`+)(?!`)([\s\S]*?[^`])\1(?!`)/y;
const ANGLED =
  /<(?:([a-z][a-z\d+.-]{1,31}:[^\s<>]*)|([\w.!#$%&'*+/=?^`{|}~-]+@[a-z\d-]+(?:\.[a-z\d-]+)+))>/iy;
const TAG =
  /<(?:[a-z][\w-]*(?:\s+[a-z_:][\w.:-]*(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>`]+))?)*\s*\/?|\/[a-z][\w-]*\s*|!--[\s\S]*?--)>/iy;
const UNBROKEN = /[^\s<]+/y;

export function tokenize(text: string, links: Links): Token[] {
  const items: (Token | Run)[] = [];
  const brackets: { item: number; start: number; image: boolean }[] = [];
  const unclosed = new Set<string>();
  /** Links don't nest, so brackets that opened before this point can only be images. */
  let lastLink = -1;
  let done = 0;

  /** Reads what `mark` starts, and returns its token and its end. Nothing, if it is only text. */
  function read(mark: string, start: number): [Token | Run, number] | undefined {
    const end = start + mark.length;
    if (mark.endsWith("\n")) return [{ type: "br" }, end];
    switch (mark[0]) {
      case "\\":
        return [{ type: "verbatim", text: mark.slice(1) }, end];
      case "`": {
        const match = matchAt(CODE, text, start);
        const code = match?.[2]?.replaceAll("\n", " ");
        if (!match || !code) return;
        const padded = code[0] === " " && code.endsWith(" ") && /[^ ]/.test(code);
        return [{ type: "code", text: padded ? code.slice(1, -1) : code }, start + match[0].length];
      }
      case "~":
      case "*":
      case "_": {
        // One tilde far more often means "about", as in "~5 to ~10".
        if (mark[0] === "~" && mark !== "~~") return;
        const run = runAt(text, start, end);
        if (run.closes) unclosed.delete(run.mark);
        else if (run.opens) unclosed.add(run.mark);
        return [run, end];
      }
      case "!":
      case "[":
        brackets.push({ item: items.length, start: end - 1, image: mark !== "[" });
        return [{ type: "text", text: mark }, end];
      case "]": {
        const bracket = brackets.pop();
        if (!bracket || (!bracket.image && bracket.start < lastLink)) return;
        const target = targetOf(text, bracket.start, end, links);
        if (!target) return;
        if (!bracket.image) lastLink = start;
        const children = emphasise(items.splice(bracket.item).slice(1));
        return [{ ...target, type: bracket.image ? "image" : "link", children }, target.end];
      }
      case "<":
        return angled(text, start);
      default:
        return address(mark, start);
    }
  }

  function address(mark: string, start: number): [Token, number] | undefined {
    let source = mark;
    let href = `mailto:${mark}`;
    if (!mark.includes("@")) {
      // An address may hold any mark, except one that would close what it stands in.
      const stops = [brackets.length && "]", unclosed.has("*") && "*", unclosed.has("~") && "~~"];
      source = matchAt(UNBROKEN, text, start)?.[0] ?? mark;
      for (const stop of stops) if (stop) source = source.split(stop, 1)[0] as string;
      source = trimAddress(source);
      href = mark.endsWith(".") ? `http://${source}` : source;
    }
    return [{ type: "address", text: source, href, source }, start + source.length];
  }

  for (let match = matchAt(MARK, text, 0); match; match = matchAt(MARK, text, done)) {
    const { 0: mark, index } = match;
    if (index > done) items.push({ type: "text", text: text.slice(done, index) });
    const [item, end] = read(mark, index) ?? [{ type: "text", text: mark }, index + mark.length];
    items.push(item);
    done = end;
  }
  items.push({ type: "text", text: text.slice(done) });
  return emphasise(items);
}

/** An address in angle brackets, or an HTML tag, which stays text and hides the marks inside it. */
function angled(text: string, start: number): [Token, number] | undefined {
  const [source, url, email] = matchAt(ANGLED, text, start) ?? matchAt(TAG, text, start) ?? [];
  if (!source) return;
  const end = start + source.length;
  const shown = url ?? email;
  if (shown) return [{ type: "address", text: shown, href: url ?? `mailto:${email}`, source }, end];
  return [/^<br ?\/?>$/i.test(source) ? { type: "br" } : { type: "verbatim", text: source }, end];
}
