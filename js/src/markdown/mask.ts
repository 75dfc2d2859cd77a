// Takes maths out of a text before its marks are read, so that the "_" and "*" of TeX mean nothing.

export type Slot = { source: string; tex?: string; display?: boolean };

// Unicode sets these code points aside for a program's own use. One stands for each slot's number.
export const SLOT = /\ufdd0(\d+)\ufdd1/g;

/** Runs inside which a dollar sign, bracket or star is not a mark. */
export const OPAQUE = /\\[^([]|(?<!`)(`+)(?!`)[\s\S]*?(?<!`)\1(?!`)|\]\([^\s)]*\)|https?:\/\/[^\s<*`|\]]*/;

const MATHS = [
  /\$\$(?!\$)(?:\\[\s\S]|[^\\`])+?\$\$/,
  // "\[1\]" is an escaped citation.
  /\\\[(?!\d+\\\])(?:\\[^[]|[^\\`])+?\\\]/,
  /\\\((?:\\[^(]|[^\\`])+?\\\)/,
  // Dollar signs must hug what they hold. In "$5-$10", "US$5" and "$HOME/$USER" they are no pair.
  /(?<![\w$])\$(?![\s$])(?:\\.|[^\\$`\n])+(?<![\s([])\$(?![\d$])(?!(?<=[/:,*_-]\$)[a-zA-Z{])/,
  // With spaces inside, only what is plainly TeX counts.
  /(?<![\w$]|\d )\$ (?=[^$\n]*[\\^=])[^$`\n]+ \$(?! ?\d)/,
];
const SCAN = new RegExp(`${OPAQUE.source}|(${MATHS.map((rule) => rule.source).join("|")})`, "g");

export function mask(text: string): { masked: string; slots: Slot[] } {
  const slots: Slot[] = [];
  const hold = (slot: Slot) => `\ufdd0${slots.push(slot) - 1}\ufdd1`;
  if (!/[$\\\ufdd0]|\(data:/.test(text)) return { masked: text, slots };
  const masked = text
    .replaceAll("\ufdd0", "\ufffd")
    // An embedded image can run to megabytes, which no later pattern should have to cross.
    .replace(/(?<=\]\()data:[^\s)]{200,}/g, (source) => hold({ source }))
    .replace(SCAN, (source, _ticks, maths) => {
      if (!maths) return source;
      const display = /^(\$\$|\\\[)/.test(source);
      const width = display || source[0] === "\\" ? 2 : 1;
      return hold({ source, tex: source.slice(width, -width).trim(), display });
    });
  return { masked, slots };
}

export const unmask = (text: string, slots: Slot[]) =>
  slots.length ? text.replace(SLOT, (_, index) => slots[index]?.source ?? "") : text;
