import { OPAQUE } from "./mask";

const MARKS = new RegExp(`${OPAQUE.source}|\`+|\\*+|_+|~+|!?\\[|\\]\\(?|\\\\[([]|\\$+`, "g");
// Marks that mean nothing until more arrives: part of an escape, entity, tag, image or surrogate pair.
const DANGLING = /(?:(?<!\\)\\|(?<!\S)!|&#?\w{0,31}|<(?:[a-z]+(?:[:@][^\s<>]*| ?\/?))?|[\ud800-\udbff])$/;
const WORD = /[\p{L}\p{N}]/u;
/** An opening mark that has gone unanswered for this long is taken to be plain text. */
const PATIENCE = 300;

function opensMaths(mark: string, before: string, rest: string): boolean {
  if (mark !== "$") return !/^\d+\\\]/.test(rest);
  if (/\w/.test(before) || rest.length > PATIENCE || /[\n$`]/.test(rest)) return false;
  // What starts like a price is shown as one, until it holds something that only TeX would.
  return /^[\d\s]/.test(rest) ? /[\\^{]/.test(rest) : true;
}

/**
 * Makes the end of a half-written, masked text presentable: closes its emphasis and code, shows
 * a link as its label, and leaves out maths and images until they are whole.
 */
export function mend(whole: string): string {
  let text = whole.replace(DANGLING, "");
  let code = "";
  const open: string[] = [];
  const brackets: { index: number; image: boolean }[] = [];
  let closed: (typeof brackets)[number] | undefined;
  const asLabel = ({ index, image }: (typeof brackets)[number], end: number) =>
    mend(text.slice(0, index) + (image ? "" : text.slice(index + 1, end).replaceAll("[", "\\[")));

  for (const { 0: mark, 1: ticks, index } of text.matchAll(MARKS)) {
    const before = text[index - 1] ?? " ";
    const rest = text.slice(index + mark.length);
    if (ticks) continue;
    if (mark[0] === "`") {
      const inside = rest.replace(/`+$/, "");
      code = inside.trim() && mark + inside + mark;
      text = text.slice(0, index);
      break;
    }
    if (mark === "[" || mark === "![") {
      brackets.push({ index, image: mark !== "[" });
    } else if (mark[0] === "]") {
      closed = brackets.pop();
      const indexes = closed && /\w/.test(text[closed.index - 1] ?? "");
      const unfinished =
        mark === "](" ? !rest.includes(")") : mark === "]" && !indexes && /^(\[[^\]]*)?$/.test(rest);
      if (closed && unfinished && rest.length < PATIENCE * 10) return asLabel(closed, index);
    } else if (/^(\$|\\[([])/.test(mark)) {
      if (!opensMaths(mark, before, rest)) continue;
      text = text.slice(0, index);
      break;
    } else if (/^[*_~]/.test(mark)) {
      const inWord = WORD.test(before) && (!rest || WORD.test(rest[0] as string));
      const top = open.at(-1);
      if (top?.[0] === mark[0] && /\S/.test(before) && !(mark[0] === "_" && inWord && rest)) {
        let left = mark.length;
        for (; left && open.at(-1)?.[0] === mark[0]; left--) open.pop();
      } else if (!rest) {
        text = text.slice(0, index);
      } else if (/^\S/.test(rest) && mark.length < 4 && mark !== "~") {
        // "2*3" and "snake_case" open nothing, but scripts without spaces put "**" inside words.
        if (!/\w/.test(before) || (mark[0] !== "_" && mark.length > 1 && !/^\d/.test(rest)))
          open.push(...mark);
      }
    }
  }

  const bracket = brackets.at(-1);
  if (
    bracket &&
    !code &&
    text.length - bracket.index < PATIENCE &&
    !/\w/.test(text[bracket.index - 1] ?? "")
  ) {
    // Earlier brackets are escaped, which bounds the recursion.
    return brackets.length > 3 ? text : asLabel(bracket, text.length);
  }
  if (bracket && code && !bracket.image) text = text.slice(0, bracket.index) + text.slice(bracket.index + 1);
  if (!open.length) return text + code;
  text = (text + code).trimEnd();
  // A mark with nothing after it yet is dropped, and so is half of a closing one.
  const bare = /(?<=^|[\s(])[*_~]+$/.exec(text);
  if (bare) return mend(text.slice(0, bare.index));
  return text + open.reverse().join("");
}
