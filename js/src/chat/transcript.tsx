import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../common";
import type { View } from "../generated/chat";
import { useFollowing } from "./following";
import { MessageView } from "./message";
import { Heights } from "./windowing";

interface Props extends Pick<View, "messages" | "forks"> {
  running: boolean;
  /** The chat has no height of its own, so the page scrolls instead. */
  grows: boolean;
  children: ComponentChildren;
}

// The last messages are always drawn, so that a half-filled form survives a look at old ones.
const TAIL = 2;
const USUAL_VIEWPORT = 500;

/** Draws only the messages near the viewport. Two spacers stand in for the rest. */
export function Transcript({ messages, forks, running, grows, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const heights = useMemo(() => new Heights(), []);
  const latest = useRef(messages);
  latest.current = messages;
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
  const [above, below] = useMemo(
    () => [heights.total(messages, 0, start), heights.total(messages, end, tail)],
    [start, end, tail, last],
  );
  const draw = (from: number, to: number) =>
    messages.slice(from, to).map((message) => {
      const [version, versions] = forks?.[message.id] ?? [0, 1];
      const props = { message, version, versions, running, last: message.id === last };
      return <MessageView key={message.id} {...props} />;
    });

  return (
    <div class="cs-transcript">
      <div
        ref={scroller}
        class="cs-scroller"
        role="log"
        aria-label="Conversation"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
      >
        <div ref={list} class="cs-messages">
          {[
            <div key="above" class="cs-spacer" style={{ height: `${above}px` }} />,
            ...draw(start, end),
            <div key="below" class="cs-spacer" style={{ height: `${below}px` }} />,
            ...draw(tail, messages.length),
          ]}
          {children}
        </div>
      </div>
      {away && messages.length > 0 && (
        <div class="cs-to-end">
          <IconButton icon="arrowDown" label="Scroll to the end" onClick={resume} />
        </div>
      )}
    </div>
  );
}
