import { type ComponentChild, h } from "preact";
import { useErrorBoundary, useMemo } from "preact/hooks";
import type { Block, Flow, Item, List } from "./blocks";
import { Code } from "./code";
import { inline, LinksContext } from "./inline";
import { pages } from "./pages";
import { Reader } from "./reader";
import { TableView } from "./table";

/** A block takes its direction from its text, but skips children that have a `dir` of their own. */
type Direction = "auto" | undefined;

function drawItem({ checked, body }: Item, live: boolean) {
  return (
    <li class={checked === undefined ? undefined : "cs-task"}>
      {checked !== undefined && (
        <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "Not done"} />
      )}
      {drawFlow(body, live, undefined)}
    </li>
  );
}

function drawList({ items, start }: List, live: boolean, dir: Direction) {
  const attributes = (first: number) => ({
    dir,
    start: start === undefined ? undefined : start + first,
    "data-continued": first > 0 || undefined,
    "data-wide": (start !== undefined && start + first > 64) || undefined,
  });
  const tag = start === undefined ? "ul" : "ol";
  return pages({ items, live, perPage: 32, height: 26, tag, attributes, version: start, draw: drawItem });
}

function drawBlock(block: Block, live: boolean, dir: Direction): ComponentChild {
  switch (block.kind) {
    case "paragraph": {
      // A line that starts with a bar is most likely a table's header, waiting for its rule.
      const header = live && !block.awaits && block.line[0] === "|";
      const text = (header ? block.before : block.before + block.line).trimEnd();
      return text && <p dir={dir}>{inline(text, live)}</p>;
    }
    case "heading":
      return h(`h${block.depth}`, { dir }, inline(block.text.trim(), live));
    case "fence":
      return <Code code={block.text ?? ""} language={block.language} />;
    case "indented":
      return <Code code={block.text} />;
    case "quote":
      return <blockquote dir={dir}>{drawFlow(block.body, live, undefined)}</blockquote>;
    case "list":
      return drawList(block, live, dir);
    case "table":
      return <TableView table={block} live={live} />;
    case "rule":
      return <hr />;
  }
}

function drawFlow({ blocks, open }: Flow, live: boolean, dir: Direction): ComponentChild {
  const draw = (block: Block, writing: boolean) => drawBlock(block, writing, dir);
  return pages({ items: blocks, live: live && open, perPage: 12, height: 100, tag: "div", draw });
}

/** Untrusted Markdown. While `streaming`, marks that are only half written are kept out of sight. */
export function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }) {
  // A line of megabytes can overflow a pattern's stack, which must not stop the chat from being drawn.
  const [failed] = useErrorBoundary();
  return failed ? <Code code={text} /> : <Blocks text={text} streaming={streaming} />;
}

function Blocks({ text, streaming }: { text: string; streaming: boolean }) {
  const reader = useMemo(() => new Reader(), []);
  return useMemo(() => {
    const { flow, links } = reader.read(text, streaming);
    return (
      // The second class keeps the host's MathJax away from prices and from TeX shown as source.
      <div class="cs-markdown mathjax_ignore">
        <LinksContext.Provider value={links}>{drawFlow(flow, streaming, "auto")}</LinksContext.Provider>
      </div>
    );
  }, [reader, text, streaming]);
}
