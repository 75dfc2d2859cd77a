// What the small component in the core bundle and the bridge chunk know of each other.

export interface CallState {
  phase: "streaming" | "running" | "done";
  input: Record<string, unknown>;
}

/** What the frame around an app shows. None of it can be drawn, or covered, by the app. */
export interface Chrome {
  ready?: boolean;
  fault?: string;
  expanded?: boolean;
  borderless?: boolean;
  /** The tool whose call waits for the person. */
  waiting?: string;
  link?: { url: URL; answer(open: boolean): void };
}

export interface Surroundings {
  /** Holds the frame. */
  slot: HTMLElement;
  title: string;
  /** Reaches the handler of this one call, in the kernel. */
  ask(request: { method: string; params: object; ticket?: string }): Promise<unknown>;
  compose(text: string): void;
  show(change: Chrome): void;
}

export interface Mounted {
  update(state: CallState): void;
  expand(expanded: boolean): void;
  close(): void;
}

export interface BridgeChunk {
  mount(surroundings: Surroundings): Mounted;
}
