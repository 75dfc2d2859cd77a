import fc from "fast-check";

export const SEED = 20;

const word = fc.constantFrom("alpha", "beta", "penguin", "数据", "naïve", "🐧");
const words = fc.array(word, { minLength: 1, maxLength: 3 }).map((list) => list.join(" "));
const letters = fc.constantFrom("alpha", "beta gamma", "数据");

const span = (maths: boolean) =>
  fc.oneof(
    words,
    ...[
      (text: string) => `**${text}**`,
      (text: string) => `*${text}*`,
      (text: string) => `_${text}_`,
      (text: string) => `***${text}***`,
      (text: string) => `~~${text}~~`,
      (text: string) => `\`${text}\``,
      (text: string) => `**${text} *and* \`more\`**`,
      (text: string) => `[${text}](https://example.org/a_b "Title")`,
      (text: string) => `**[${text}](https://example.org/)**`,
      (text: string) => `[**${text}** \`x\`](https://example.org/)`,
      (text: string) => `${text} &copy;`,
    ].map((wrap) => letters.map(wrap)),
    ...(maths ? [fc.constantFrom("$x_1^2$", "\\(a*b\\)", "![plot](https://example.org/p.png)")] : []),
  );

/** Well-formed Markdown whose visible text holds no marks. `extras` adds what marked itself lacks. */
export function answers(extras: boolean) {
  const line = fc.array(span(extras), { minLength: 1, maxLength: 3 }).map((list) => list.join(" "));
  const indent = (text: string, by: string) => text.replaceAll("\n", `\n${by}`);
  const { block } = fc.letrec<{ block: string; blocks: string }>((tie) => ({
    blocks: fc.array(tie("block"), { minLength: 1, maxLength: 2 }).map((list) => list.join("\n\n")),
    block: fc.oneof(
      { maxDepth: 2 },
      fc.array(line, { minLength: 1, maxLength: 2 }).map((list) => list.join("\n")),
      line.map((text) => `## ${text}`),
      fc.constantFrom(
        "___",
        "```python\nx\n\n  y\n```",
        "~~~\nz\n~~~",
        ...(extras ? ["$$\na\n- b\n$$"] : []),
      ),
      fc
        .array(line, { maxLength: 2 })
        .map((rows) => ["| a | b |", "|:--|--:|", ...rows.map((text) => `| 1 | ${text} |`)].join("\n")),
      tie("blocks").map((text) => `> ${indent(text, "> ")}`),
      fc
        .tuple(
          fc.constantFrom("- ", "* ", "1. ", "- [x] "),
          fc.array(fc.tuple(line, fc.option(tie("block"), { freq: 2 })), { minLength: 1, maxLength: 2 }),
        )
        .map(([marker, items]) =>
          items
            .map(
              ([text, more]) =>
                marker + indent(more ? `${text}\n\n${more}` : text, marker === "1. " ? "   " : "  "),
            )
            .join("\n"),
        ),
    ),
  }));
  return fc.array(block, { minLength: 1, maxLength: 4 }).map((list) => list.join("\n\n"));
}

const FRAGMENTS = [
  ..."\n\n\n\r\t *_~`$\\[]()<>|#-+=!&:1a\ufdd0\ufdd1\ud83d",
  ...[
    "\n\n",
    "```",
    "$$",
    "- ",
    "1. ",
    "> ",
    "    ",
    "|-|\n",
    "[x]",
    "[x]: ",
    "](",
    "![",
    "&#106;",
    "\\(",
    "\\]",
  ],
  ...[
    "javascript:alert(1)",
    "https://example.org/",
    "data:text/html,x",
    "<script>",
    "<img src=x onerror=f()>",
  ],
  ...[
    '<a data-commandlinker-command="x">',
    "[a](javascript:f())",
    "![a](http://example.org/a.png)",
    "<vbscript:x>",
  ],
];
export const junk = fc
  .array(fc.constantFrom(...FRAGMENTS), { maxLength: 50, size: "max" })
  .map((list) => list.join(""));
