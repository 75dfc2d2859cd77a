import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SENT } from "./composer";

const NEAR = 24;

/**
 * Keeps a scroller at its end until the person scrolls away, and again once they come back.
 *
 * A move up is taken for the person's, so the browser must make none of its own. It would when the content
 * is shorter for a moment, as while a figure is replaced. So the scroller holds a prop after its content,
 * which keeps the end where it was until a frame's layout is final.
 */
export function useFollowing(scroller: RefObject<HTMLElement | null>, onMove: () => void) {
  const following = useRef(true);
  const [away, setAway] = useState(false);

  function follow(wanted: boolean) {
    following.current = wanted;
    setAway(!wanted);
  }
  function resume() {
    follow(true);
    onMove();
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const content = element.firstElementChild as HTMLElement;
    const prop = element.lastElementChild as HTMLElement;
    const gap = () => element.scrollHeight - element.clientHeight - element.scrollTop;
    let top = 0;
    let shown = false;
    let opened = 0;

    function onScroll() {
      if (!element.clientHeight || element.scrollTop === top) return;
      const up = element.scrollTop < top;
      top = element.scrollTop;
      if (up && gap() > 2) follow(false);
      else if (gap() < NEAR) follow(true);
      onMove();
    }
    const observer = new ResizeObserver(() => {
      // A notebook hides a cell that is scrolled away: heights read 0, and the position is lost.
      const returned = !shown;
      shown = element.clientHeight > 0;
      if (!shown) return;
      prop.style.top = `${content.offsetHeight - element.clientHeight}px`;
      // What the person has just opened stays under their pointer.
      if (performance.now() - opened < 200) follow(gap() < NEAR);
      if (following.current) element.scrollTop = element.scrollHeight;
      else if (returned) element.scrollTop = top;
      if (following.current) top = element.scrollTop;
      if (returned) onMove();
    });
    observer.observe(element);
    observer.observe(content);

    const controller = new AbortController();
    const options = { signal: controller.signal, passive: true };
    element.addEventListener("scroll", onScroll, options);
    element.addEventListener(
      "click",
      (event) => {
        if ((event.target as Element).closest('[aria-expanded="false"]')) opened = performance.now();
      },
      { ...options, capture: true },
    );
    element.closest(".cellside")?.addEventListener(SENT, resume, options);
    return () => {
      observer.disconnect();
      controller.abort();
    };
  }, []);

  return { following, away, resume };
}
