import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SENT } from "./composer";

const NEAR = 24;

/** Keeps a scroller at its end until the person scrolls away, and again once they come back. */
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
      // What the person has just opened stays under their pointer.
      if (performance.now() - opened < 200) follow(gap() < NEAR);
      if (following.current) element.scrollTop = element.scrollHeight;
      else if (returned) element.scrollTop = top;
      if (following.current) top = element.scrollTop;
      if (returned) onMove();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild as Element);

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
