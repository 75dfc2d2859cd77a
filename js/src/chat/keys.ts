/** Keeps keys from the notebook, where Shift+Enter runs the cell and `dd` deletes it. Saving gets through. */
export function keepKeys(event: KeyboardEvent): void {
  event.stopPropagation();
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
  // JupyterLab ignores every key from inside the chat, so this one is pressed again just outside it.
  const again = new KeyboardEvent("keydown", event);
  if (!(event.currentTarget as HTMLElement).parentElement?.dispatchEvent(again)) event.preventDefault();
}

/** Enter alone. Safari confirms an IME candidate with `isComposing` false, but with key code 229. */
export const isSubmit = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
