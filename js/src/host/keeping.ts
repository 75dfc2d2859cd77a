// The static transcript that the kernel keeps among the cell's outputs, as display updates.
import type { KernelMessage, Manager, NotebookContext, Signal } from "./model";

/** Characters of HTML above which an update waits for the notebook to be saved. */
const LONG = 50_000;
const LINGER = 60_000;

type Update = Pick<KernelMessage["content"], "data" | "metadata">;

/**
 * In JupyterLab and Notebook, this applies those updates in the host's place, for two reasons. The host
 * forgets on a reload which outputs they belong to. And after each one it parses all of the cell's HTML
 * again, in search of headings, which in a long thread would freeze the page after every turn.
 */
export class KeptTranscript {
  private readonly latest = new Map<string, Update>();
  private readonly due = new Set<string>();
  private readonly context?: NotebookContext;
  private readonly name: string;
  private readonly undo: (() => void)[] = [];
  private views = 0;

  constructor(manager: Manager | undefined, modelId: string) {
    this.name = `cellside-${modelId}`;
    const { kernel, context } = manager ?? {};
    if (!(kernel?.anyMessage && kernel.iopubMessage && kernel.registerMessageHook && context?.model?.cells))
      return;
    this.context = context;
    const leaveToUs = (message: KernelMessage) => !this.isUpdate(message);
    // This signal comes before the host handles a message, and the other one after, in order.
    this.listen(kernel.anyMessage, ({ msg }) => {
      if (!this.isUpdate(msg)) return;
      for (const request of msg.content.transient?.requests ?? [])
        kernel.registerMessageHook?.(request, leaveToUs);
    });
    this.listen(kernel.iopubMessage, (message) => this.isUpdate(message) && this.take(message.content));
    this.listen(context.saveState, (state) => state === "started" && this.write());
  }

  /**
   * Hides the transcript for as long as a view is on the page.
   * A rule in the transcript that looked for the view would search all of its messages after every change.
   */
  get hiding(): string {
    const kept = `.${CSS.escape(`${this.name}-kept`)}`;
    return `${kept}, .jp-OutputArea-child:has(> * > .cellside-transcript > ${kept}) { display: none }`;
  }

  /** A view covers the transcript until it calls what this returns. */
  cover(): () => void {
    this.views++;
    return () => {
      // The host is in the middle of changing its outputs when it removes a view.
      if (!--this.views) queueMicrotask(() => this.write());
    };
  }

  /** The kernel sends its last update after it has closed the widget. */
  close(): void {
    setTimeout(() => {
      this.write();
      for (const undo of this.undo) undo();
    }, LINGER);
  }

  private listen<T>(signal: Signal<T>, take: (value: T) => void): void {
    const listener = (_: unknown, value: T) => take(value);
    signal.connect(listener);
    this.undo.push(() => signal.disconnect(listener));
  }

  private isUpdate({ header, content }: KernelMessage): boolean {
    return (
      header.msg_type === "update_display_data" &&
      Boolean(content.transient?.display_id?.startsWith(this.name))
    );
  }

  private take({ data, metadata }: Update): void {
    const { model } = this.context as NotebookContext;
    this.latest.set(String(metadata.cellside), { data, metadata });
    this.due.add(String(metadata.cellside));
    const size = [...this.latest.values()].reduce(
      (sum, { data }) => sum + String(data["text/html"]).length,
      0,
    );
    // A shared document is saved by the server, with no warning.
    if (size > LONG && this.views && !model.collaborative) model.dirty = true;
    else this.write();
  }

  private write(): void {
    if (!this.due.size || this.context?.isDisposed) return;
    for (const { outputs } of this.context?.model.cells ?? []) {
      for (let index = 0; outputs && index < outputs.length; index++) {
        const id = String(outputs.get(index).metadata.cellside);
        if (this.due.has(id)) outputs.set(index, { output_type: "display_data", ...this.latest.get(id) });
      }
    }
    this.due.clear();
  }
}
