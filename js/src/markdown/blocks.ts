// Block structure, a line at a time. Reading a list, quote or table from its start would make a long
// one cost more with every update. Blocks that a line doesn't touch keep their identity.
import { empty, push, type Sequence, withLast } from "./sequence";

export type Align = "left" | "center" | "right" | undefined;
export type Item = { offset: number; indent: number; checked?: boolean; body: Flow };
export type List = { kind: "list"; marker: string; start?: number; items: Sequence<Item> };
export type Table = { kind: "table"; head: string[]; align: Align[]; rows: Sequence<string> };
/** `awaits` is the mark that ends the display maths which the paragraph is in the middle of. */
type Paragraph = { kind: "paragraph"; before: string; line: string; awaits?: string };
export type Block =
  | Paragraph
  | List
  | Table
  | { kind: "heading"; depth: number; text: string }
  | { kind: "fence"; mark: string; indent: number; language?: string; text?: string }
  | { kind: "indented"; text: string; gap: string }
  | { kind: "quote"; body: Flow }
  | { kind: "rule" };

/** The blocks in a document, quote or list item. `open` says that the last may take more lines. */
export type Flow = { blocks: Sequence<Block>; open: boolean };
/** Records a link definition, and says whether the line was one. */
export type Define = (line: string) => boolean;

const MAX_DEPTH = 16;
const QUOTE = /^ {0,3}> ?/;
const RULE = /^ {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*$/;
const HEADING = /^ {0,3}(#{1,6})(?:[ \t]|$)/;
const UNDERLINE = /^ {0,3}(?:(=+)|-+)[ \t]*$/;
const FENCE = /^( {0,3})(`{3,}(?![^`]*`)|~{3,})[ \t]*(\S*)/;
const ITEM = /^( {0,3})(\d{1,9}(?=[.)]))?((?<=\d)[.)]|(?<!\d)[-+*])(?: {1,4}(?! )|[ \t]|$)/;
const TASK = /^\[([ xX])\][ \t]+/;

export const newFlow = (): Flow => ({ blocks: empty(), open: false });

function indentOf(line: string): number {
  let width = 0;
  for (let i = 0; line[i] === " " || line[i] === "\t"; i++) width += line[i] === " " ? 1 : 4;
  return width;
}

function dedent(line: string, columns: number): string {
  let width = 0;
  let i = 0;
  for (; width < columns && (line[i] === " " || line[i] === "\t"); i++) width += line[i] === " " ? 1 : 4;
  return " ".repeat(Math.max(0, width - columns)) + line.slice(i);
}

export const splitCells = (row: string): string[] =>
  row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));

const startsBlock = (line: string) => [QUOTE, RULE, HEADING, FENCE, ITEM].some((rule) => rule.test(line));

function endsInParagraph({ blocks: { last }, open }: Flow): boolean {
  if (!open || !last) return false;
  if (last.kind === "list") return endsInParagraph((last.items.last as Item).body);
  return last.kind === "quote" ? endsInParagraph(last.body) : last.kind === "paragraph";
}

/** A paragraph may go on without the indent or ">" of what holds it. */
const isLazy = (body: Flow, line: string) => endsInParagraph(body) && !startsBlock(line);

function paragraph(before: string, line: string, awaits?: string): Paragraph {
  if (awaits) return { kind: "paragraph", before, line, awaits: line.includes(awaits) ? undefined : awaits };
  const closer = line.startsWith("$$") ? "$$" : line.startsWith("\\[") ? "\\]" : undefined;
  return {
    kind: "paragraph",
    before,
    line,
    awaits: closer && !line.includes(closer, 2) ? closer : undefined,
  };
}

function table(header: string, line: string): Table | undefined {
  if (!/^[ \t|:-]+$/.test(line) || !line.includes("|")) return;
  const head = splitCells(header);
  const marks = splitCells(line);
  if (head.length !== marks.length || !marks.every((mark) => /^:?-+:?$/.test(mark))) return;
  const align = marks.map((mark): Align => {
    if (mark.endsWith(":")) return mark.startsWith(":") ? "center" : "right";
    return mark.startsWith(":") ? "left" : undefined;
  });
  return { kind: "table", head, align, rows: empty() };
}

function item(line: string, match: RegExpExecArray, define: Define, depth: number): Item {
  const rest = line.slice(match[0].length);
  const task = TASK.exec(rest);
  return {
    offset: indentOf(line),
    indent: rest.trim() ? match[0].length : match[0].trimEnd().length + 1,
    checked: task ? task[1] !== " " : undefined,
    body: feed(newFlow(), rest.slice(task?.[0].length), define, depth + 1),
  };
}

function extendList(list: List, line: string, define: Define, depth: number): List | undefined {
  const last = list.items.last as Item;
  const indent = indentOf(line);
  // Models often indent bullets under "1." by two spaces, one short of what CommonMark asks for.
  const nested = indent >= last.indent || (indent >= last.offset + 2 && /^\s*[-+*] /.test(line));
  if (nested || !line.trim() || isLazy(last.body, line)) {
    const body = feed(last.body, dedent(line, last.indent), define, depth + 1);
    return { ...list, items: withLast(list.items, { ...last, body }) };
  }
  const match = ITEM.exec(line);
  if (!match || match[3] !== list.marker || RULE.test(line)) return;
  return { ...list, items: push(list.items, item(line, match, define, depth)) };
}

/** The flow with `line` in its open block, or nothing where the line belongs to a new block. */
function extend(flow: Flow, line: string, define: Define, depth: number): Flow | undefined {
  const last = flow.blocks.last as Block;
  const become = (block: Block | undefined, open = true) =>
    block && { blocks: withLast(flow.blocks, block), open };
  const text = line.trim();
  switch (last.kind) {
    case "fence": {
      if (text.startsWith(last.mark) && /^(`+|~+)$/.test(text) && indentOf(line) < 4)
        return become(last, false);
      const code = dedent(line, last.indent);
      return become({ ...last, text: last.text === undefined ? code : `${last.text}\n${code}` });
    }
    case "indented":
      if (!text) return become({ ...last, gap: `${last.gap}\n` });
      if (indentOf(line) < 4) return;
      return become({ ...last, text: `${last.text}${last.gap}\n${dedent(line, 4)}`, gap: "" });
    case "quote":
      if (!QUOTE.test(line) && !(text && isLazy(last.body, line))) return;
      return become({ ...last, body: feed(last.body, line.replace(QUOTE, ""), define, depth + 1) });
    case "list":
      return become(extendList(last, line, define, depth));
    case "table":
      return text && !startsBlock(line) ? become({ ...last, rows: push(last.rows, text) }) : undefined;
    case "paragraph": {
      if (!text) return;
      if (!last.awaits) {
        const underline = UNDERLINE.exec(line);
        if (underline)
          return become(
            { kind: "heading", depth: underline[1] ? 1 : 2, text: last.before + last.line },
            false,
          );
        const grid = table(last.line, line);
        if (grid && !last.before) return become(grid);
        if (grid) return { blocks: push(withLast(flow.blocks, { ...last, line: "" }), grid), open: true };
        // Only a list that counts from 1 interrupts a sentence, which may well wrap before "1984."
        const match = ITEM.exec(line);
        const wrapped = match && (Number(match[2] ?? 1) !== 1 || match[0].trim() === text);
        if (startsBlock(line) && !wrapped) return;
      } else if (FENCE.test(line)) return;
      return become(paragraph(`${last.before}${last.line}\n`, line.trimStart(), last.awaits));
    }
    case "heading":
    case "rule":
      return;
  }
}

function begin(line: string, define: Define, depth: number): Block | undefined {
  if (!line.trim()) return;
  if (indentOf(line) >= 4) return { kind: "indented", text: dedent(line, 4), gap: "" };
  if (RULE.test(line)) return { kind: "rule" };
  let match = FENCE.exec(line);
  if (match) return { kind: "fence", mark: match[2] as string, indent: indentOf(line), language: match[3] };
  match = HEADING.exec(line);
  if (match) {
    const text = line.slice(match[0].length).trim();
    return { kind: "heading", depth: match[0].trim().length, text: text.replace(/(^|[ \t])#+$/, "") };
  }
  if (depth < MAX_DEPTH) {
    if (QUOTE.test(line))
      return { kind: "quote", body: feed(newFlow(), line.replace(QUOTE, ""), define, depth + 1) };
    match = ITEM.exec(line);
    if (match) {
      const items = push(empty<Item>(), item(line, match, define, depth));
      return {
        kind: "list",
        marker: match[3] as string,
        start: match[2] ? Number(match[2]) : undefined,
        items,
      };
    }
  }
  return define(line) ? undefined : paragraph("", line.trimStart());
}

export function feed(flow: Flow, line: string, define: Define, depth = 0): Flow {
  const extended = flow.open && extend(flow, line, define, depth);
  if (extended) return extended;
  const block = begin(line, define, depth);
  return { blocks: block ? push(flow.blocks, block) : flow.blocks, open: block !== undefined };
}
