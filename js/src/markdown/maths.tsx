import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useChunk } from "./chunk";

export function Maths({ source, tex, display }: { source: string; tex: string; display: boolean }) {
  const chunk = useChunk("maths");
  const node = useMemo(() => chunk?.typeset(tex, display), [chunk, tex, display]);
  const slot = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!node || !slot.current) return;
    chunk?.addStyles(slot.current);
    slot.current.replaceChildren(node);
  }, [chunk, node]);
  // The keys keep Preact from reusing an element whose children it didn't make.
  return node ? (
    <span key="typeset" class="cs-maths" data-display={display || undefined} ref={slot} />
  ) : (
    <span key="source" class="cs-tex" data-display={display || undefined}>
      {source}
    </span>
  );
}
