// Draws a long sequence in pages, so that an update visits few of them and far ones cost no layout.
import { Component, type ComponentChild, createContext, h } from "preact";
import { useContext, useState } from "preact/hooks";
import { at, type Sequence } from "./sequence";

/** Whether this part of the text has been near the viewport. Highlighting and maths wait for that. */
export const NearContext = createContext(true);

/** Calls `draw` again only when one of `on` changes. */
export class Memo extends Component<{ on: unknown[]; draw: () => ComponentChild }> {
  shouldComponentUpdate({ on }: { on: unknown[] }) {
    return on.some((value, index) => value !== this.props.on[index]);
  }

  render() {
    return this.props.draw();
  }
}

export interface Layout<T> {
  items: Sequence<T>;
  /** Whether the last item is still being written. */
  live?: boolean;
  perPage: number;
  /** A guess at an item's height in pixels, for pages that have never been laid out. */
  height: number;
  tag: "div" | "span" | "ul" | "ol" | "tbody";
  attributes?: (first: number) => Record<string, unknown>;
  /** Something besides the items that `draw` or `attributes` depends on. */
  version?: unknown;
  draw: (item: T, live: boolean) => ComponentChild;
}

type DrawGroup = (from: number, to: number, live: boolean, far: boolean) => ComponentChild;

const PAGES_PER_BOOK = 16;

interface PageProps {
  tag: string;
  attributes?: Record<string, unknown>;
  far: boolean;
  height: number;
  children: ComponentChild;
}

function Page({ tag, attributes, far, height, children }: PageProps) {
  const [seen, setSeen] = useState(!far || !("ContentVisibilityAutoStateChangeEvent" in globalThis));
  const near = useContext(NearContext) && (seen || !far);
  const watch = (event: Event & { skipped: boolean }) => {
    if (event.target === event.currentTarget && !event.skipped) setSeen(true);
  };
  const props = {
    ...attributes,
    class: far ? "cs-page cs-far" : "cs-page",
    style: `contain-intrinsic-height:auto ${height}px`,
    oncontentvisibilityautostatechange: seen ? undefined : watch,
  };
  return h(tag, props, <NearContext.Provider value={near}>{children}</NearContext.Provider>);
}

export function pages<T>(layout: Layout<T>): ComponentChild {
  const { items, perPage, tag, version } = layout;
  const { size } = items;
  // Where pages are mere wrappers the first goes without, since most sequences never need a second.
  const bare = tag === "div" || tag === "span";

  // Items change only at the end, so a group is as it was while its last item is.
  function groups(start: number, end: number, step: number, draw: DrawGroup): ComponentChild[] {
    const drawn = [];
    for (let from = start; from < end; from += step) {
      const to = Math.min(from + step, end);
      const live = to === size && !!layout.live;
      const far = draw !== item && to < size - perPage;
      const on = [at(items, to - 1), to, live, far, version, draw !== item && items.store];
      drawn.push(<Memo on={on} draw={() => draw(from, to, live, far)} />);
    }
    return drawn;
  }

  const item: DrawGroup = (from, _to, live) => layout.draw(at(items, from), live);
  const page: DrawGroup = (from, to, _live, far) => {
    const children = groups(from, to, 1, item);
    if (bare && !from) return children;
    const height = (to - from) * layout.height;
    return h(Page, { tag, attributes: layout.attributes?.(from), far, height, children });
  };
  const book: DrawGroup = (from, to, _live, far) => {
    const children = groups(from, to, perPage, page);
    if (!from || tag === "tbody") return children;
    return h(Page, { tag: bare ? tag : "div", far, height: (to - from) * layout.height, children });
  };
  return groups(0, size, perPage * PAGES_PER_BOOK, book);
}
