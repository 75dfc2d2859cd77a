import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** What components need from the page and the kernel around them. */
export interface Host {
  /** Whether a kernel can answer. Without one, controls are not offered. */
  live: boolean;
  /** Loads src/chunks/NAME.ts from the kernel, once. Rejects where there is no kernel. */
  loadChunk<T>(name: string): Promise<T>;
  /** Draws an ipywidget inside `slot`, and returns what removes it. */
  mountWidget(modelId: string, slot: HTMLElement): Promise<() => void>;
}

/** The kernel refused an action. `fields` maps a dotted path, such as "items.0.name", to its fault. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly fields: Record<string, string> = {},
  ) {
    super(message);
  }
}

const absent = () => Promise.reject(new Refusal("This chat is not connected to a kernel."));

export const HostContext = createContext<Host>({ live: false, loadChunk: absent, mountWidget: absent });
export const useHost = (): Host => useContext(HostContext);
