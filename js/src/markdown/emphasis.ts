// CommonMark's rules for which runs of "*", "_" and "~~" pair up, in one pass.
import type { Token } from "./tokens";

export interface Run {
  type: "run";
  mark: string;
  length: number;
  opens: boolean;
  closes: boolean;
}

const SPACE = /^\s?$/;
const PUNCTUATION = /[\p{P}\p{S}]/u;

const flanks = (inner: string, outer: string) =>
  !SPACE.test(inner) && (!PUNCTUATION.test(inner) || SPACE.test(outer) || PUNCTUATION.test(outer));

export function runAt(text: string, start: number, end: number): Run {
  const mark = text[start] as string;
  const before = [...text.slice(Math.max(0, start - 2), start)].pop() ?? "";
  const [after = ""] = text.slice(end, end + 2);
  // Strikethrough may sit just inside emphasis, as in "a**~~b~~**c", so its marks count as letters.
  const [left, right] = [before, after].map((side) => (side === "~" ? "a" : side)) as [string, string];
  let opens = flanks(right, before);
  let closes = flanks(left, after);
  if (mark === "_")
    [opens, closes] = [
      opens && (!closes || PUNCTUATION.test(before)),
      closes && (!opens || PUNCTUATION.test(after)),
    ];
  return { type: "run", mark, length: end - start, opens, closes };
}

/** The last clause keeps the inner marks of "*a**b**c*" from closing the outer one. */
const pairs = (opener: Run, closer: Run) =>
  opener.mark === closer.mark &&
  (!(opener.closes || closer.opens) || (opener.length + closer.length) % 3 > 0 || opener.length % 3 === 0);

/** Wraps what lies between paired runs. Marks that are left over become text. */
export function emphasise(items: (Token | Run)[]): Token[] {
  const tokens: Token[] = [];
  const openers: { run: Run; spare: { text: string }; index: number }[] = [];
  // How far down each kind of closer has searched in vain, so that no stretch is searched twice.
  const floors = new Map<string, number>();

  for (const item of items) {
    if (item.type !== "run") {
      tokens.push(item);
      continue;
    }
    const spare = { type: "text" as const, text: item.mark.repeat(item.length) };
    const kind = `${item.mark}${item.opens}${item.length % 3}`;
    for (let at = openers.length - 1; item.closes && spare.text; ) {
      const opener = openers[at];
      if (!opener || at < (floors.get(kind) ?? 0)) {
        floors.set(kind, openers.length);
        break;
      }
      if (!pairs(opener.run, item)) {
        at--;
        continue;
      }
      const used = Math.min(2, opener.spare.text.length, spare.text.length);
      const type = item.mark === "~" ? "del" : used === 2 ? "strong" : "em";
      tokens.push({ type, children: tokens.splice(opener.index + 1) });
      opener.spare.text = opener.spare.text.slice(used);
      spare.text = spare.text.slice(used);
      if (!opener.spare.text) at--;
      openers.length = at + 1;
      for (const [key, floor] of floors) floors.set(key, Math.min(floor, openers.length));
    }
    if (!spare.text) continue;
    if (item.opens) openers.push({ run: item, spare, index: tokens.length });
    tokens.push(spare);
  }
  return joined(tokens);
}

/** One text node for each stretch of text. */
function joined(tokens: Token[]): Token[] {
  const result: Token[] = [];
  for (const token of tokens) {
    const last = result.at(-1);
    if (token.type === "text" && last?.type === "text") last.text += token.text;
    else if (token.type === "em" || token.type === "strong" || token.type === "del")
      result.push({ type: token.type, children: joined(token.children) });
    else if (token.type !== "text" || token.text) result.push(token);
  }
  return result;
}
