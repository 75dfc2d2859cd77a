import { useEffect, useState } from "preact/hooks";
import { Icon } from "../icons";

/** Plain-http pages have no navigator.clipboard, and a frame may be refused it. */
function copyByCommand(text: string, button: HTMLElement): boolean {
  const field = document.createElement("textarea");
  field.className = "cs-hidden-text";
  field.readOnly = true;
  field.value = text;
  button.after(field);
  field.focus({ preventScroll: true });
  field.select();
  try {
    return document.execCommand("copy");
  } catch {
    return false;
  } finally {
    button.focus({ preventScroll: true });
    field.remove();
  }
}

const NOTICES = { check: "Copied", alert: "The browser refused to copy" };

export function CopyButton({ text, label = "Copy" }: { text: string | (() => string); label?: string }) {
  const [outcome, setOutcome] = useState<keyof typeof NOTICES>();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(button: HTMLElement) {
    const value = typeof text === "string" ? text : text();
    try {
      await navigator.clipboard.writeText(value);
      setOutcome("check");
    } catch {
      setOutcome(copyByCommand(value, button) ? "check" : "alert");
    }
  }

  return (
    <button
      type="button"
      class="cs-icon-button"
      aria-label={label}
      title={outcome ? NOTICES[outcome] : label}
      onClick={(event) => copy(event.currentTarget)}
    >
      <Icon name={outcome ?? "copy"} />
    </button>
  );
}
