import { type ComponentChild, render } from "preact";
import { act } from "preact/test-utils";
import { type Host, HostContext } from "../../src/host/context";
import { Markdown } from "../../src/markdown";

export const offline: Host = {
  live: false,
  loadChunk: () => Promise.reject(new Error("no kernel")),
  mountWidget: () => Promise.reject(new Error("no kernel")),
};

/** An element that can be drawn into again and again, as a stream does. */
export function view(host = offline) {
  const root = document.createElement("div");
  const draw = (node: ComponentChild) => {
    act(() => render(<HostContext.Provider value={host}>{node}</HostContext.Provider>, root));
    return root;
  };
  return {
    root,
    draw,
    show: (text: string, streaming = false) => draw(<Markdown text={text} streaming={streaming} />),
  };
}

export const show = (text: string, streaming = false) => view().show(text, streaming);

export const texts = (root: Element, selector: string) =>
  [...root.querySelectorAll(selector)].map((element) => element.textContent);

/** The markup with attributes in order, since a reused element gains them in another. */
export function markup(node: Node): string {
  if (!(node instanceof Element)) return node.textContent ?? "";
  const attributes = [...node.attributes]
    .filter(({ value }) => value)
    .map(({ name, value }) => `${name}=${value}`);
  return `<${node.localName} ${attributes.sort()}>${[...node.childNodes].map(markup).join("")}</>`;
}
