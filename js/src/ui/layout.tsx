import { useEffect, useRef, useState } from "preact/hooks";
import { Fault } from "../common";
import type * as ui from "../generated/ui";
import { Icon } from "../icons";
import { type Props, useCall, useHandler, useUniqueId } from "./context";

const space = (steps: number | undefined) => (steps === undefined ? undefined : `${steps * 4}px`);

export const Card = ({ node, children }: Props<ui.CardNode>) => (
  <div class="cs-ui-card">
    {(node.title || node.subtitle) && (
      <div>
        {node.title && <h3 class="cs-ui-title">{node.title}</h3>}
        {node.subtitle && <div class="cs-ui-caption">{node.subtitle}</div>}
      </div>
    )}
    {children}
  </div>
);

export const Col = ({ node, children }: Props<ui.ColNode>) => (
  <div class="cs-ui-col" data-align={node.align} style={{ gap: space(node.gap) }}>
    {children}
  </div>
);

export const Row = ({ node, children }: Props<ui.RowNode>) => (
  <div class="cs-ui-row" data-align={node.align} data-justify={node.justify} style={{ gap: space(node.gap) }}>
    {children}
  </div>
);

export const Box = ({ node, children }: Props<ui.BoxNode>) => (
  <div
    class="cs-ui-box"
    data-tone={node.tone}
    tabIndex={node.height ? 0 : undefined}
    style={{ padding: space(node.padding), maxHeight: node.height ? `${node.height}px` : undefined }}
  >
    {children}
  </div>
);

export function Carousel({ node, children }: Props<ui.CarouselNode>) {
  const strip = useRef<HTMLDivElement>(null);
  const [back, setBack] = useState(false);
  const [forth, setForth] = useState(false);
  function measure() {
    const { scrollLeft = 0, scrollWidth = 0, clientWidth = 0 } = strip.current ?? {};
    setBack(scrollLeft > 2);
    setForth(scrollLeft + clientWidth < scrollWidth - 2);
  }
  useEffect(() => {
    const observer = new ResizeObserver(measure);
    if (strip.current) observer.observe(strip.current);
    return () => observer.disconnect();
  }, [node]);
  const arrow = (label: string, direction: number, enabled: boolean) => (
    <button
      type="button"
      class="cs-icon-button"
      aria-label={label}
      aria-disabled={!enabled}
      onClick={() => strip.current?.scrollBy({ left: direction * strip.current.clientWidth * 0.8 })}
    >
      <Icon name={direction < 0 ? "chevronLeft" : "chevronRight"} />
    </button>
  );
  return (
    <div class="cs-ui-carousel">
      {(node.label || back || forth) && (
        <div class="cs-ui-bar">
          <span class="cs-ui-title">{node.label}</span>
          {(back || forth) && [arrow("Scroll back", -1, back), arrow("Scroll forward", 1, forth)]}
        </div>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div class="cs-ui-strip" ref={strip} tabIndex={0} onScroll={measure}>
        {children}
      </div>
    </div>
  );
}

export function Tabs({ node, children }: Props<ui.TabsNode>) {
  const id = useUniqueId();
  const [chosen, choose] = useState(0);
  const count = node.labels.length;
  const active = Math.min(chosen, count - 1);
  function move(event: KeyboardEvent) {
    const target = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const next = (target + count) % count;
    choose(next);
    ((event.currentTarget as HTMLElement).children[next] as HTMLElement).focus();
  }
  return (
    <div class="cs-ui-tabs">
      <div role="tablist" onKeyDown={move}>
        {node.labels.map((label, at) => (
          <button
            type="button"
            role="tab"
            id={`${id}-tab${at}`}
            aria-controls={`${id}-${at}`}
            aria-selected={at === active}
            tabIndex={at === active ? 0 : -1}
            onClick={() => choose(at)}
          >
            {label}
          </button>
        ))}
      </div>
      {/* Hidden panels stay mounted, so that their fields keep their values and are submitted. */}
      {node.labels.map((_, at) => (
        <div role="tabpanel" id={`${id}-${at}`} aria-labelledby={`${id}-tab${at}`} hidden={at !== active}>
          {children[at]}
        </div>
      ))}
    </div>
  );
}

export const ListView = ({ children }: Props<ui.ListViewNode>) => (
  <ul class="cs-ui-list">
    {children.map((child) => (
      <li key={(child as { key: string }).key}>{child}</li>
    ))}
  </ul>
);

export function ListViewItem({ node, children }: Props<ui.ListViewItemNode>) {
  const send = useHandler(node.$action);
  const { busy, refusal, run } = useCall();
  const words = (node.title || node.subtitle) && (
    <span class="cs-ui-item-text">
      <span>{node.title}</span>
      <span class="cs-ui-caption">{node.subtitle}</span>
    </span>
  );
  return (
    <div class="cs-ui-item">
      {send ? (
        <button
          type="button"
          class="cs-ui-item-button"
          aria-disabled={busy}
          onClick={() => run(() => send(null))}
        >
          {words}
        </button>
      ) : (
        words
      )}
      {children}
      {send && <Icon name="chevronRight" />}
      <Fault text={refusal?.message} />
    </div>
  );
}
