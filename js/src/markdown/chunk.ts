import { useContext, useEffect, useState } from "preact/hooks";
import { type Host, useHost } from "../host/context";
import { NearContext } from "./pages";

interface Chunks {
  highlight: typeof import("../chunks/highlight");
  maths: typeof import("../chunks/maths");
}

// Lets what is drawn after a chunk has loaded use it at once, with no plain frame first.
const loaded = new WeakMap<Host, Partial<Chunks>>();

/** The chunk, once it has loaded and the component has been near the viewport. */
export function useChunk<N extends keyof Chunks>(name: N, wanted = true): Chunks[N] | undefined {
  const host = useHost();
  const needed = useContext(NearContext) && wanted;
  const [own, setOwn] = useState<Chunks[N]>();
  const chunk = own ?? loaded.get(host)?.[name];
  useEffect(() => {
    if (!needed || own) return;
    host.loadChunk<Chunks[N]>(name).then(
      (module) => {
        loaded.set(host, { ...loaded.get(host), [name]: module });
        setOwn(module);
      },
      // Without a kernel the plain source stays, and it is readable.
      () => {},
    );
  }, [host, name, needed, own]);
  return needed ? chunk : undefined;
}
