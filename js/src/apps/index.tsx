import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../chat-context";
import { Button, Spinner } from "../common";
import { useHost } from "../host/context";
import { Glyph, Icon } from "../icons";
import type { WireNode } from "../ui";
import { useHandler } from "../ui/context";
import type { BridgeChunk, CallState, Chrome, Mounted } from "./contract";

const EXPAND = "M14 4h6v6m0-6-6 6M10 20H4v-6m0 6 6-6";

/** An MCP App, in a frame that says whose it is. The bridge is loaded when the first one is shown. */
export function App({ node }: { node: WireNode }) {
  const { loadChunk } = useHost();
  const { compose } = useChat();
  const ask = useHandler(node.$action as string | undefined);
  const slot = useRef<HTMLDivElement>(null);
  const [app, setApp] = useState<Mounted>();
  const [chrome, setChrome] = useState<Chrome>({});
  const [attempt, setAttempt] = useState(0);
  const title = String(node.title);

  // A layout effect, so that the frame is still on the page when its app is told to close.
  useLayoutEffect(() => {
    setChrome({});
    if (!ask) return;
    let current = true;
    let mounted: Mounted | undefined;
    const show = (change: Chrome) => current && setChrome((old) => ({ ...old, ...change }));
    loadChunk<BridgeChunk>("bridge")
      .then(({ mount }) => {
        if (!current) return;
        mounted = mount({ slot: slot.current as HTMLElement, title, ask, compose, show });
        setApp(mounted);
      })
      .catch((error) => show({ fault: error.message }));
    return () => {
      current = false;
      mounted?.close();
    };
  }, [Boolean(ask), attempt]);
  useLayoutEffect(() => app?.update(node as unknown as CallState), [app, node]);

  const { ready, fault, expanded, borderless, waiting, link } = chrome;
  const absent = ask ? fault : "The app needs a kernel.";
  const resize = expanded ? "Shrink" : "Expand";
  return (
    <div class="cs-app" data-borderless={borderless || undefined}>
      <div class="cs-app-bar">
        {absent || (ready && node.phase === "done") ? <Icon name={fault ? "alert" : "tool"} /> : <Spinner />}
        <span class="cs-clipped">{title}</span>
        <span class="cs-badge">{String(node.server)}</span>
        {ready && !absent && "popover" in HTMLElement.prototype && (
          <button
            type="button"
            class="cs-icon-button"
            aria-label={resize}
            title={resize}
            onClick={() => app?.expand(!expanded)}
          >
            {expanded ? <Icon name="close" /> : <Glyph path={EXPAND} />}
          </button>
        )}
      </div>
      <div role="status" class="cs-app-status">
        {link && (
          <div class="cs-app-bar">
            <Icon name="link" />
            <span class="cs-clipped" title={link.url.href}>
              The app wants to open <b>{link.url.host}</b>
            </span>
            <Button onClick={() => link.answer(true)}>Open</Button>
            <Button variant="ghost" onClick={() => link.answer(false)}>
              Dismiss
            </Button>
          </div>
        )}
        {waiting && (
          <div class="cs-app-bar">
            <Icon name="shield" />
            <span class="cs-clipped">Its call of {waiting} waits for you below.</span>
          </div>
        )}
      </div>
      <div ref={slot} class="cs-app-slot" hidden={Boolean(absent)} />
      {absent && (
        <div class="cs-app-absent">
          <div class={fault ? "cs-fault" : "cs-note"}>{absent}</div>
          {Boolean(node.text) && <pre class="cs-pre">{String(node.text)}</pre>}
          {ask && <Button onClick={() => setAttempt(attempt + 1)}>Retry</Button>}
        </div>
      )}
    </div>
  );
}
