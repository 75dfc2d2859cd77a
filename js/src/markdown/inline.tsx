import { type ComponentChild, createContext, h } from "preact";
import { useContext, useRef } from "preact/hooks";
import type { Links } from "./links";
import { mask, SLOT, type Slot, unmask } from "./mask";
import { Maths } from "./maths";
import { mend } from "./mend";
import { pages } from "./pages";
import { cutProse, PROSE_PART, useParts } from "./parts";
import { NO_LINKS } from "./reader";
import { SafeImage, safeHref } from "./safe";
import { type Token, tokenize } from "./tokens";

export const LinksContext = createContext(NO_LINKS);

const MAX_DEPTH = 16;
const PLAIN = /^[^*_~`[<&\\$@\n\ufdd0\ud800-\udbff]*$/;
const LINK_START = /:\/\/|www\.|!$/i;

let decoder: HTMLElement | undefined;

/** The browser has the table of entities. The pattern lets nothing but one entity reach it. */
const decode = (text: string) =>
  text.replace(/&#?\w{1,32};/g, (entity) => {
    decoder ??= document.createElement("span");
    decoder.innerHTML = entity;
    const character = decoder.textContent ?? "";
    // HTML would read "&notes;" as "&not" and some letters.
    return character.length > 2 ? entity : character;
  });

function withMaths(text: string, slots: Slot[]): ComponentChild {
  if (!slots.length) return decode(text);
  const pieces = text.split(SLOT);
  const slotAt = (index: number) => slots[Number(pieces[index])];
  return pieces.map((piece, index) => {
    if (index % 2 === 0) {
      // Display maths has a line of its own, so the breaks around it would add empty ones.
      const trimmed = slotAt(index - 1)?.display ? piece.trimStart() : piece;
      return decode(slotAt(index + 1)?.display ? trimmed.trimEnd() : trimmed) || null;
    }
    const slot = slotAt(index);
    return slot?.tex ? <Maths source={slot.source} tex={slot.tex} display={!!slot.display} /> : slot?.source;
  });
}

function textOf(token: Token): string {
  if ("children" in token) return token.children.map(textOf).join("");
  return token.type === "br" ? " " : token.text;
}

const anchor = (href: string, label: ComponentChild, title?: string) => (
  <a href={href} title={title} target="_blank" rel="noopener noreferrer">
    {label}
  </a>
);

function nodes(tokens: Token[], slots: Slot[], depth = 0, linked = false): ComponentChild[] {
  const plain = (text: string) => decode(unmask(text, slots));
  return tokens.map((token): ComponentChild => {
    if (depth > MAX_DEPTH) return plain(textOf(token));
    switch (token.type) {
      case "strong":
      case "em":
      case "del":
        return h(token.type, null, nodes(token.children, slots, depth + 1, linked));
      case "code":
        return <code>{unmask(token.text, slots)}</code>;
      case "verbatim":
        return unmask(token.text, slots);
      case "br":
        return <br />;
      case "image":
        return <SafeImage src={plain(token.href)} alt={plain(textOf(token))} />;
      case "address": {
        const href = !linked && safeHref(unmask(token.href, slots));
        return href ? anchor(href, unmask(token.text, slots)) : unmask(token.source, slots);
      }
      case "link": {
        const href = safeHref(plain(token.href));
        const label = nodes(token.children, slots, depth + 1, true);
        return href ? anchor(href, label, token.title ? plain(token.title) : undefined) : label;
      }
      default:
        return withMaths(token.text, slots);
    }
  });
}

function lex(text: string, live: boolean, links: Links): ComponentChild {
  if (PLAIN.test(text) && !LINK_START.test(text)) return [text];
  try {
    const { masked, slots } = mask(text);
    return nodes(tokenize(live ? mend(masked) : masked, links), slots);
  } catch {
    // Nesting deep enough to overflow the stack is shown as it was written.
    return [text];
  }
}

/** Text that may refer to a definition further down. It is lexed again only when one it used changes. */
function Referring({ text, live }: { text: string; live: boolean }) {
  const links = useContext(LinksContext);
  const memo = useRef<{ text: string; live: boolean; used: Map<string, unknown>; drawn: ComponentChild }>(
    null,
  );
  const last = memo.current;
  if (
    last?.text === text &&
    last.live === live &&
    [...last.used].every(([label, link]) => links[label] === link)
  ) {
    return last.drawn;
  }
  const used = new Map<string, unknown>();
  const watched = new Proxy(links, { get: (_, label: string) => used.set(label, links[label]).get(label) });
  memo.current = { text, live, used, drawn: lex(text, live, watched) };
  return memo.current.drawn;
}

const part = (text: string, live: boolean) =>
  text.includes("[") ? <Referring text={text} live={live} /> : lex(text, live, NO_LINKS);

function LongText({ text, live }: { text: string; live: boolean }) {
  return pages({ items: useParts(text, cutProse), live, perPage: 1, height: 550, tag: "span", draw: part });
}

/** The nodes for a run of inline Markdown. `live` says that its end is still being written. */
export const inline = (text: string, live: boolean): ComponentChild =>
  text.length > PROSE_PART ? <LongText text={text} live={live} /> : part(text, live);
