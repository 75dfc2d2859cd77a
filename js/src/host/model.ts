// The parts of anywidget and ipywidgets that the view uses. Hosts differ, so most are optional.
import type { View } from "../generated/chat";
import type { Operation } from "./patch";

export interface Snapshot {
  number: number;
  view: View;
  model_id: string;
}

export type Patch = [number, ...Operation[]];

/** What anywidget gives to `initialize` and `render`. */
export interface AnyModel {
  get(name: "snapshot"): Snapshot;
  get(name: "patch"): Patch | null;
  on(event: string, listener: (content: never) => void): void;
  send(content: unknown): void;
  widget_manager?: Manager;
}

export interface Manager {
  get_model?(id: string): Promise<WidgetModel>;
  create_view?(model: WidgetModel): Promise<WidgetView>;
  kernel?: {
    statusChanged?: Signal<string>;
    anyMessage?: Signal<{ msg: KernelMessage }>;
    iopubMessage?: Signal<KernelMessage>;
    registerMessageHook?(request: string, passOn: (message: KernelMessage) => boolean): void;
  };
  context?: NotebookContext;
}

export type Signal<T> = Record<
  "connect" | "disconnect",
  (listener: (sender: unknown, value: T) => void) => void
>;

export interface KernelMessage {
  header: { msg_type: string };
  content: {
    data: Record<string, unknown>;
    metadata: Record<string, unknown>;
    transient?: { display_id?: string; requests?: string[] };
  };
}

/** The open document, in JupyterLab and Notebook. */
export interface NotebookContext {
  isDisposed: boolean;
  saveState: Signal<string>;
  model: { dirty: boolean; collaborative?: boolean; cells: Iterable<{ outputs?: Outputs }> };
}

interface Outputs {
  length: number;
  get(index: number): { metadata: Record<string, unknown> };
  set(index: number, output: object): void;
}

export interface WidgetModel {
  comm?: { on_msg(handler: (message: unknown) => unknown): void };
  comm_live?: boolean;
  state_change?: Promise<unknown>;
}

export interface LuminoWidget {
  isAttached: boolean;
  isDisposed: boolean;
  processMessage(message: unknown): void;
  constructor: {
    attach(widget: LuminoWidget, host: HTMLElement): void;
    ResizeMessage: { UnknownSize: unknown };
    Msg: { BeforeDetach: unknown; AfterDetach: unknown };
  };
}

export interface WidgetView {
  el: HTMLElement;
  luminoWidget: LuminoWidget;
  remove(): void;
}

/**
 * anywidget drops all later messages if a widget took over two seconds to start, as on a slow reload.
 * Its base class has no such limit, so that one gets the comm.
 */
export function ignoreSlowStart(model: WidgetModel): void {
  const handler = Object.getPrototypeOf(Object.getPrototypeOf(model))?._handle_comm_msg;
  if (handler) model.comm?.on_msg(handler.bind(model));
}
