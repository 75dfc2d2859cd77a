import { useState } from "preact/hooks";
import { Icon } from "../icons";

const EMBEDDED = /^data:image\/(png|jpe?g|gif|webp|avif|bmp|svg\+xml)[;,]/i;

function parse(url: string): URL | undefined {
  try {
    return new URL(url);
  } catch {
    return undefined;
  }
}

/** The URL as the browser would read it, if it is http, https or mailto. */
export function safeHref(url: string): string | undefined {
  const parsed = parse(url);
  return parsed && /^(https?|mailto):$/.test(parsed.protocol) ? parsed.href : undefined;
}

/** An image from an untrusted source. Fetching one can carry data out, so that takes a click. */
export function SafeImage({ src, alt = "" }: { src: string; alt?: string }) {
  const [allowed, allow] = useState<string>();
  const [failed, fail] = useState<string>();
  const embedded = EMBEDDED.test(src);
  const url = embedded ? undefined : parse(src);
  const remote = url && /^https?:$/.test(url.protocol) ? url : undefined;

  if (remote && (allowed !== src || failed === src)) {
    const load = (event: Event) => {
      // A link around the image must not open too.
      event.preventDefault();
      fail(undefined);
      allow(src);
    };
    return (
      <button type="button" class="cs-button cs-image-ask" title={remote.href} onClick={load}>
        <Icon name={failed === src ? "alert" : "image"} />
        {alt && <span>{alt}</span>}
        <span class="cs-muted">
          {failed === src ? `Could not load from ${remote.host}. Retry` : `Load image from ${remote.host}`}
        </span>
      </button>
    );
  }
  if ((!remote && !embedded) || failed === src)
    return <span class="cs-muted">{alt || src.slice(0, 200)}</span>;
  return (
    <img
      class="cs-image"
      src={remote?.href ?? src}
      alt={alt}
      referrerpolicy="no-referrer"
      onError={() => fail(src)}
    />
  );
}
