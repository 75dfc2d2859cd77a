/** Keeps keys from the notebook, where Shift+Enter runs the cell and `dd` deletes it. Saving gets through. */
export function keepKeys(event: KeyboardEvent): void {
  event.stopPropagation();
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
  // JupyterLab ignores every key from inside the chat, so this one is pressed again just outside it.
  const again = new KeyboardEvent("keydown", event);
  if (!(event.currentTarget as HTMLElement).parentElement?.dispatchEvent(again)) event.preventDefault();
}

/** Safari ends an IME's composition with `isComposing` false, but with key code 229. */
const isForIme = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

export const isSubmit = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && !event.shiftKey && !isForIme(event);

export const isCancel = (event: KeyboardEvent): boolean => event.key === "Escape" && !isForIme(event);
