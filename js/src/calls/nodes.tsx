import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { App } from "../apps";
import { useChat } from "../chat-context";
import { memo, useWidth } from "../common";
import type { DataPart, ToolCall } from "../generated/chat";
import { useHost } from "../host/context";
import { Markdown, SafeImage } from "../markdown";
import { type Extra, Tree, type WireNode } from "../ui";
import { questionOf } from "./state";

/** A live ipywidget. The slot stays across redraws, so the widget keeps its view. */
function Widget({ node }: { node: WireNode }) {
  const { mountWidget } = useHost();
  const slot = useRef<HTMLDivElement>(null);
  const [fault, setFault] = useState<string>();
  useEffect(() => {
    setFault(undefined);
    let current = true;
    const mounted = mountWidget(String(node.model_id), slot.current as HTMLElement).catch((error) => {
      if (current) setFault(error.message);
    });
    return () => {
      current = false;
      mounted.then((remove) => remove?.());
    };
  }, [node.model_id]);
  return (
    <div>
      <div ref={slot} class="cs-slot" />
      {fault && <div class="cs-note">{fault}</div>}
    </div>
  );
}

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'none'";

/** HTML from a file. It may not run scripts or load anything, which makes it safe to measure. */
function Sandbox({ html }: { html: string }) {
  const element = useRef<HTMLIFrameElement>(null);
  const width = useWidth(element);
  function fit() {
    const frame = element.current;
    const page = frame?.contentDocument?.documentElement;
    if (!page) return;
    const { color, font } = getComputedStyle(frame);
    Object.assign(page.style, { color, font });
    frame.style.height = `${Math.min(page.offsetHeight + 16, 600)}px`;
  }
  // It may load while hidden, and its text wraps anew at another width.
  useEffect(fit, [width]);
  const style = "body{margin:0}table{border-collapse:collapse;border:0}td,th{padding:3px 8px;border:0}";
  const head = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><base target="_blank">`;
  const page = `<!doctype html>${head}<style>${style}</style>${html}`;
  return (
    <iframe
      ref={element}
      class="cs-sandbox"
      title="Saved output"
      sandbox="allow-same-origin"
      srcdoc={page}
      onLoad={fit}
    />
  );
}

function Display({ node }: { node: WireNode }) {
  const [type, content] = [String(node.media_type), String(node.content)];
  if (type === "text/html") return <Sandbox html={content} />;
  if (type === "text/markdown") return <Markdown text={content} />;
  if (!type.startsWith("image/")) return <pre class="cs-pre">{content}</pre>;
  const src = `data:${type}${type === "image/svg+xml" ? `,${encodeURIComponent(content)}` : `;base64,${content}`}`;
  return (
    <div class="cs-picture" style={{ width: Number(node.width) ? `${Number(node.width)}px` : undefined }}>
      <SafeImage src={src} alt={String(node.alt ?? "Image")} />
    </div>
  );
}

const Chunk = memo(({ node }: { node: WireNode }) => (
  <span class={node.name === "stderr" ? "cs-chunk cs-stderr" : "cs-chunk"}>{String(node.text)}</span>
));

const Streams = ({ nodes }: { nodes: WireNode[] }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
  <pre class="cs-pre cs-stream" tabIndex={0}>
    <span>
      {nodes.map((node) => (
        <Chunk key={node.$key} node={node} />
      ))}
    </span>
  </pre>
);

const EXTRA: Extra = { Widget, Display, App, Stream: ({ node }) => <Streams nodes={[node]} /> };

/** What a render function, or a visual result, drew. */
export function CardNodes({ part }: { part: ToolCall | DataPart }) {
  const { act } = useChat();
  const { live } = useHost();
  if (!part.card?.nodes) return null;
  const question = part.type === "tool-call" ? questionOf(part) : undefined;
  const invoke = (ref: string, payload: unknown) =>
    act({ type: "invoke", part: part.id, question, ref, payload });
  return <Tree nodes={part.card.nodes} invoke={live && part.card.live ? invoke : undefined} extra={EXTRA} />;
}

/** What a tool printed and displayed. Text shows only with `withText`; the rest always does. */
export const Output = memo(({ output, withText }: { output: ToolCall["output"]; withText: boolean }) => {
  const keyed = useMemo(() => new WeakMap<WireNode, WireNode>(), []);
  const blocks: { key: string; text: boolean; nodes: WireNode[] }[] = [];
  for (const [key, given] of Object.entries(output ?? {})) {
    const node = keyed.get(given) ?? { ...given, $key: key };
    keyed.set(given, node);
    const text = node.$type === "Stream";
    const last = blocks.at(-1);
    if (text && last?.text) last.nodes.push(node);
    // Text is keyed by what it follows, since its own first chunk goes when there is too much.
    else blocks.push({ key: text ? `after-${last?.key}` : key, text, nodes: [node] });
  }
  return (
    <>
      {blocks.map(({ key, text, nodes }) =>
        text ? (
          withText && <Streams key={key} nodes={nodes} />
        ) : (
          <Tree key={key} nodes={nodes} extra={EXTRA} />
        ),
      )}
    </>
  );
});
