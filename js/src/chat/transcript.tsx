import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../common";
import type { Message, View } from "../generated/chat";
import { useFollowing } from "./following";
import { MessageView } from "./message";
import { Heights, type Row } from "./windowing";

interface Props extends Pick<View, "messages" | "forks"> {
  running: boolean;
  /** The chat has no height of its own, so the page scrolls instead. */
  grows: boolean;
  children: ComponentChildren;
}

// The last messages are always drawn, and so are those last typed in, so that a half-filled form survives.
const TAIL = 2;
const MOST_KEPT = 5;
const USUAL_VIEWPORT = 500;

const span = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);

/** Draws only the messages near the viewport. Spacers stand in for the rest. */
export function Transcript({ messages, forks, running, grows, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const heights = useMemo(() => new Heights(), []);
  const latest = useRef(messages);
  latest.current = messages;
  const typedIn = useRef<string[]>([]);
  const anchor = useRef<{ element: Element; top: number } | undefined>(undefined);
  const [range, setRange] = useState<[number, number]>(() => [
    heights.firstNearEnd(messages, USUAL_VIEWPORT),
    Number.POSITIVE_INFINITY,
  ]);

  function place() {
    if (!scroller.current?.clientHeight || !list.current) return;
    const drawn = [...list.current.children] as HTMLElement[];
    heights.measure(drawn);
    const top = grows ? 0 : scroller.current.getBoundingClientRect().top;
    const viewport = grows ? innerHeight : scroller.current.clientHeight;
    const next: [number, number] =
      following.current && !grows
        ? [heights.firstNearEnd(latest.current, viewport), Number.POSITIVE_INFINITY]
        : heights.near(latest.current, top - list.current.getBoundingClientRect().top, viewport);
    const element = drawn.find(
      (child) => child.dataset.message && child.getBoundingClientRect().bottom > top,
    );
    const seen = element?.getBoundingClientRect().top ?? Number.POSITIVE_INFINITY;
    anchor.current = element && seen < top + viewport ? { element, top: seen } : undefined;
    setRange((old) => (old[0] === next[0] && old[1] === next[1] ? old : next));
  }
  const { following, away, resume } = useFollowing(scroller, place);

  // Guessed heights have just become real ones. What the person was reading must not move.
  useLayoutEffect(() => {
    const held = anchor.current;
    if (!scroller.current || grows) return;
    if (following.current) scroller.current.scrollTop = scroller.current.scrollHeight;
    else if (held?.element.isConnected) {
      scroller.current.scrollTop += held.element.getBoundingClientRect().top - held.top;
    }
  }, [range]);
  const last = messages.at(-1)?.id;
  useEffect(place, [messages.length, last]);
  useEffect(() => {
    if (!grows) return;
    document.addEventListener("scroll", place, { capture: true, passive: true });
    return () => document.removeEventListener("scroll", place, { capture: true });
  }, []);

  const tail = Math.max(0, messages.length - TAIL);
  // Until `place` has run, a burst of new messages must not all be drawn.
  const floor = range[1] > messages.length && !grows ? tail - 60 : 0;
  const start = Math.max(floor, Math.min(range[0], tail));
  const end = Math.min(range[1], tail);
  const rows = useMemo(() => {
    const kept = typedIn.current.map((id) => messages.findLastIndex((message) => message.id === id));
    return heights.rows(messages, [...kept, ...span(start, end), ...span(tail, messages.length)]);
  }, [start, end, messages.length, last]);

  function noteTyping({ target }: Event) {
    const id = (target as Element).closest<HTMLElement>("[data-message]")?.dataset.message;
    if (id) typedIn.current = [id, ...typedIn.current.filter((other) => other !== id)].slice(0, MOST_KEPT);
  }
  function draw({ index, gap }: Row) {
    const message = messages[index] as Message;
    const [version, versions] = forks?.[message.id] ?? [0, 1];
    const props = { message, version, versions, running, last: message.id === last };
    return [
      gap > 0 && <div key={`before-${message.id}`} class="cs-spacer" style={{ height: `${gap}px` }} />,
      <MessageView key={message.id} {...props} />,
    ].filter(Boolean);
  }

  return (
    <div class="cs-transcript">
      <div
        ref={scroller}
        class="cs-scroller"
        data-following={!away || undefined}
        role="log"
        aria-label="Conversation"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
      >
        <div ref={list} class="cs-messages" onInputCapture={noteTyping}>
          {rows.flatMap(draw)}
          {children}
        </div>
        <div class="cs-prop" />
      </div>
      {away && messages.length > 0 && (
        <div class="cs-to-end">
          <IconButton icon="arrowDown" label="Scroll to the end" onClick={resume} />
        </div>
      )}
    </div>
  );
}
