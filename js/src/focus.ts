// The kernel can answer long after a click. By then the person may be typing somewhere else.

/** The element that has the focus, as seen from `near`, which may be in a shadow tree. */
export const focused = (near: Element): Element | null =>
  (near.getRootNode() as Partial<DocumentOrShadowRoot>).activeElement ?? document.activeElement;

/** Whether the focus has fallen to the page, as it does when its element goes. */
export const isFocusLost = (near: Element): boolean => {
  const holder = focused(near);
  return !holder || holder === document.body || holder.contains(near);
};

/** Gives `element` the focus, unless that is in a field or has left the chat. */
export function offerFocus(element: HTMLElement | null): void {
  if (!element) return;
  const holder = focused(element);
  const idle = element.closest(".cellside")?.contains(holder) && !isField(holder as Element);
  if (idle || isFocusLost(element)) element.focus({ preventScroll: true });
}

const isField = (element: Element) =>
  element.matches("input, select, textarea") && !element.closest(":disabled");

/** As a `ref`, focuses an element when it is first drawn. */
export const takeFocus = (element: HTMLElement | null) => element?.focus({ preventScroll: true });
