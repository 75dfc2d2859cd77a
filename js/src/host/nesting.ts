import type { Manager, WidgetView } from "./model";

/** Draws any ipywidget in `slot`, and returns what removes it. */
export async function mountWidget(manager: Manager | undefined, id: string, slot: HTMLElement) {
  if (!manager?.get_model || !manager.create_view) {
    throw new Error("This notebook host can’t show ipywidgets inside another widget.");
  }
  const model = await manager.get_model(id).catch(() => {
    throw new Error("This widget is no longer available.");
  });
  const view = await manager.create_view(model);
  const widget = view.luminoWidget;
  // Lumino attaches only to an element that is in the page, which a slot may not be yet.
  const observer = new ResizeObserver(() => {
    if (widget.isDisposed) return;
    if (widget.isAttached) widget.processMessage(widget.constructor.ResizeMessage.UnknownSize);
    else if (slot.isConnected) widget.constructor.attach(widget, slot);
  });
  observer.observe(slot);
  return () => {
    observer.disconnect();
    remove(view);
  };
}

function remove(view: WidgetView): void {
  const widget = view.luminoWidget;
  // Lumino throws when it detaches what has already left the page.
  if (!widget.isDisposed && widget.isAttached && !view.el.isConnected) {
    widget.processMessage(widget.constructor.Msg.BeforeDetach);
    widget.processMessage(widget.constructor.Msg.AfterDetach);
  }
  view.remove();
}
