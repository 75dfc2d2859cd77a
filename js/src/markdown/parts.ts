// Cuts a long text into parts of bounded size, so that only the last is worked on as the text grows.
import { useMemo } from "preact/hooks";
import { mask } from "./mask";
import { mend } from "./mend";
import { detach, empty, extendsText, push, type Sequence } from "./sequence";

/** Where the first part of `text` ends, and how much had to be read to decide. Nothing if it is too soon. */
type FindCut = (text: string) => { cut: number; read: number } | undefined;

export function useParts(text: string, findCut: FindCut): Sequence<string> {
  const state = useMemo(() => ({ parts: empty<string>(), from: 0, basis: "" }), []);
  if (!extendsText(text, state.basis)) Object.assign(state, { parts: empty(), from: 0, basis: "" });
  for (let found = findCut(text.slice(state.from)); found; found = findCut(text.slice(state.from))) {
    state.parts = push(state.parts, detach(text.slice(state.from, state.from + found.cut)));
    state.basis = text.slice(0, Math.max(state.basis.length, state.from + found.read));
    state.from += found.cut;
  }
  return push(state.parts, detach(text.slice(state.from)));
}

const betweenCharacters = (text: string, index: number) =>
  /[\udc00-\udfff]/.test(text[index] ?? "") ? index - 1 : index;

export const PROSE_PART = 3000;

/** Prefers the end of a line, then of a sentence, then of a word, outside any emphasis, link or maths. */
export const cutProse: FindCut = (text) => {
  if (text.length <= PROSE_PART) return;
  const window = text.slice(0, PROSE_PART);
  const image = /\]\(data:[^\s)]*$/.exec(window);
  if (image) {
    const length = text.slice(PROSE_PART).search(/[\s)]/);
    return length < 0 ? undefined : { cut: PROSE_PART + length + 1, read: PROSE_PART + length + 1 };
  }
  for (const boundary of [/\n/g, /[.!?] |[。！？]/g, /[ ，、]/g]) {
    const cuts = [...window.matchAll(boundary)].map((match) => match.index + match[0].length);
    for (const cut of cuts.slice(-6).reverse()) {
      if (cut < PROSE_PART / 3) break;
      const { masked } = mask(window.slice(0, cut));
      if (mend(masked) === masked) return { cut, read: PROSE_PART + 1 };
    }
  }
  return { cut: betweenCharacters(text, PROSE_PART), read: PROSE_PART + 1 };
};

const CODE_PART = 800;
const CODE_PART_LIMIT = 8000;

/** Parts are highlighted separately, so a cut avoids what looks like a long string or comment. */
export const cutCode: FindCut = (text) => {
  if (text.length <= CODE_PART) return;
  const window = text.slice(0, CODE_PART_LIMIT);
  let closer: string | undefined;
  for (const { 0: mark, index } of window.matchAll(/"""|'''|`|(?<!\S)\/\*|\*\/|\n(?=[\s\S])/g)) {
    if (mark === "\n") {
      if (!closer && index >= CODE_PART) return { cut: index + 1, read: index + 2 };
    } else if (closer) {
      if (mark === closer) closer = undefined;
    } else if (mark !== "*/") {
      closer = mark === "/*" ? "*/" : mark;
    }
  }
  if (text.length <= CODE_PART_LIMIT) return;
  return {
    cut: window.lastIndexOf("\n") + 1 || betweenCharacters(text, CODE_PART_LIMIT),
    read: CODE_PART_LIMIT + 1,
  };
};
