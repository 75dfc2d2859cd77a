import { Component, type ComponentChildren, type JSX, type RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Progress, Usage } from "./generated/chat";
import { Icon, type IconName } from "./icons";

/** A component that is drawn again only when one of its props is another object. */
export function memo<P extends object>(View: (props: P) => JSX.Element | null) {
  return class extends Component<P> {
    shouldComponentUpdate(next: P) {
      return (Object.keys(next) as (keyof P)[]).some((key) => next[key] !== (this.props as P)[key]);
    }

    render() {
      return <View {...(this.props as P)} />;
    }
  };
}

export function IconButton(props: { icon: IconName; label: string; disabled?: boolean; onClick(): void }) {
  const { icon, label, ...rest } = props;
  return (
    <button type="button" class="cs-icon-button" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function Button(props: {
  variant?: "primary" | "danger" | "ghost";
  title?: string;
  disabled?: boolean;
  onClick(): void;
  children: ComponentChildren;
}) {
  const { variant, ...rest } = props;
  return <button type="button" class="cs-button" data-variant={variant} {...rest} />;
}

/** One slim line that opens something. */
export function Toggle(props: {
  open: boolean;
  label?: string;
  onToggle(open: boolean): void;
  children: ComponentChildren;
}) {
  return (
    <button
      type="button"
      class="cs-row"
      aria-label={props.label}
      aria-expanded={props.open}
      onClick={() => props.onToggle(!props.open)}
    >
      {props.children}
      <Icon name="chevronRight" />
    </button>
  );
}

// An HTML element turns on the compositor; an SVG one would be painted again for every frame.
export const Spinner = () => (
  <span class="cs-spinner">
    <Icon name="spinner" />
  </span>
);

export const Fault = ({ text, id }: { text?: string; id?: string }) =>
  text ? (
    <div class="cs-fault" role="alert" id={id}>
      {text}
    </div>
  ) : null;

export function ProgressBar({ progress: { text, done, total } }: { progress: Progress }) {
  const share = total && done != null ? Math.min(1, done / total) : undefined;
  return (
    <div class="cs-progress">
      <span>{text}</span>
      <span class="cs-muted">{share === undefined ? done : `${Math.floor(share * 100)}%`}</span>
      <progress aria-label={text || "Progress"} {...(share === undefined ? {} : { value: share })} />
    </div>
  );
}

/** Draws the caller again every `interval` milliseconds, while that is set. */
export function useTicking(interval: number | undefined): void {
  const [, tick] = useState(0);
  useEffect(() => {
    if (!interval) return;
    const timer = setInterval(() => tick((count) => count + 1), interval);
    return () => clearInterval(timer);
  }, [interval]);
}

/** An element's width in pixels, or 0 until it has been shown. A new `key` means a new element. */
export function useWidth(element: RefObject<Element | null>, key?: unknown): number {
  const [width, setWidth] = useState(0);
  useEffect(() => {
    // A hidden tab, or a cell scrolled out of the notebook's window, measures 0: keep the last width.
    const observer = new ResizeObserver(([entry]) =>
      setWidth((old) => Math.floor(entry?.contentRect.width || old)),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [key]);
  return width;
}

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 0.1) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export const fileSize = (bytes: number) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;

export function price({ cost = 0 }: Usage): string {
  if (cost === null) return "cost unknown";
  if (cost === 0) return "free";
  return cost < 0.0001 ? "under $0.0001" : `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

export function tokens({ input_tokens = 0, output_tokens = 0, cached_tokens }: Usage): string {
  const cached = cached_tokens ? ` (${cached_tokens.toLocaleString("en-US")} cached)` : "";
  return `${counted(input_tokens, "token")} in${cached}, ${output_tokens.toLocaleString("en-US")} out`;
}

export const brief = (text: string, most = 200) => (text.length > most ? `${text.slice(0, most)}…` : text);
