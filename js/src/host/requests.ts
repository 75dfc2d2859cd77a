import type { Action } from "../generated/chat";
import { Refusal } from "./context";

export interface Reply {
  client: string;
  number: number;
  /** The kernel has the action, and will answer later. */
  received?: boolean;
  value?: unknown;
  error?: string;
  fields?: Record<string, string>;
}

interface Open {
  action: Action;
  resolve(value: unknown): void;
  reject(error: Error): void;
  timer: ReturnType<typeof setTimeout>;
  unheard?: boolean;
}

const PATIENCE = 800;
const BACKGROUND: Action["type"][] = ["sync", "pong", "load-chunk", "upload", "abort"];
// Jupyter closes the socket on a message over 10 MB, and the message is lost with it.
const LARGEST_ACTION = 8 * 2 ** 20;

export const isTooLarge = (action: Action): boolean =>
  new Blob([JSON.stringify(action)]).size > LARGEST_ACTION;

/** Actions on their way to the kernel. Each is numbered, and ends in its answer or a Refusal. */
export class Requests {
  private readonly client = Math.random().toString(36).slice(2);
  private readonly open = new Map<number, Open>();
  /** The number of the latest action. */
  count = 0;

  constructor(
    private readonly post: (content: unknown) => void,
    private readonly onChange: () => void,
  ) {}

  get idle(): boolean {
    return this.open.size === 0;
  }

  /** What the person did that the kernel has not yet heard, because a cell keeps it busy. */
  get unheard(): Action[] {
    return [...this.open.values()].filter((open) => open.unheard).map((open) => open.action);
  }

  send(action: Action): Promise<unknown> {
    if (isTooLarge(action)) return Promise.reject(new Refusal("This is over the limit of 8 MB."));
    const number = ++this.count;
    return new Promise((resolve, reject) => {
      this.post({ client: this.client, number, action });
      const timer = setTimeout(() => this.mark(open, !BACKGROUND.includes(action.type)), PATIENCE);
      const open: Open = { action, resolve, reject, timer };
      this.open.set(number, open);
    });
  }

  receive(reply: Reply): void {
    const open = reply.client === this.client && this.open.get(reply.number);
    if (!open) return;
    if (!reply.received) this.open.delete(reply.number);
    this.mark(open, false);
    if (reply.error !== undefined) open.reject(new Refusal(reply.error, reply.fields));
    else if (!reply.received) open.resolve(reply.value);
  }

  /** Refuses the actions that will never be answered. */
  abandon(cause: string, isLost: (number: number) => boolean = () => true): void {
    for (const number of [...this.open.keys()].filter(isLost)) {
      this.receive({ client: this.client, number, error: cause });
    }
  }

  private mark(open: Open, unheard: boolean): void {
    clearTimeout(open.timer);
    if (unheard === Boolean(open.unheard)) return;
    open.unheard = unheard;
    this.onChange();
  }
}
