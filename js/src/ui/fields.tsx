import { isRecord } from "./context";
import { LongInteger } from "./form/long-integer";

const MAX_DEPTH = 8;
const MAX_ITEMS = 200;

// Characters that hide or reorder text. An approval must show what will really run.
// Joiners and the first variation selectors stay, since emoji and several scripts are written with them.
const HIDDEN =
  /(?![\t\n\u200c-\u200d]|[\ufe00-\ufe0f])[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

export const revealed = (text: string) =>
  text
    .replaceAll("\r\n", "\n")
    .replace(HIDDEN, (mark) => `⟨U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`);

/** Arguments or an answer, as labels and values. Nothing is cut: long values scroll. */
export const Fields = ({ value }: { value: unknown }) => (
  <div class="cs-ui-fields mathjax_ignore tex2jax_ignore">
    <Value value={value} depth={0} />
  </div>
);

function Value({ value, depth }: { value: unknown; depth: number }) {
  if (value == null) return <i class="cs-muted">none</i>;
  if (typeof value !== "object" || value instanceof LongInteger)
    return value === "" ? <i class="cs-muted">empty</i> : <Words text={String(value)} />;
  const entries = Object.entries(value);
  if (!entries.length) return <i class="cs-muted">empty</i>;
  if (depth >= MAX_DEPTH || entries.length > MAX_ITEMS)
    return <Words text={JSON.stringify(value, null, 1)} />;
  if (isRecord(value)) {
    return (
      <dl>
        {entries.map(([name, item]) => (
          <div>
            <dt>{revealed(name)}</dt>
            <dd>
              <Value value={item} depth={depth + 1} />
            </dd>
          </div>
        ))}
      </dl>
    );
  }
  const short = entries.every(([, item]) => typeof item !== "object" && /^.{0,40}$/.test(String(item)));
  return (
    <ol data-short={short || undefined}>
      {entries.map(([, item]) => (
        <li>
          <Value value={item} depth={depth + 1} />
        </li>
      ))}
    </ol>
  );
}

function Words({ text }: { text: string }) {
  const block = text.includes("\n") || text.length > 400;
  if (!block) return <span class="cs-ui-text">{revealed(text)}</span>;
  const lines = text.trimEnd().split("\n").length;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <pre tabIndex={0}>{revealed(text)}</pre>
      {/* Some systems hide scrollbars, and blank lines can push the rest out of sight. */}
      {(lines > 10 || text.length > 400) && (
        <div class="cs-ui-caption">
          {lines > 10
            ? `${lines.toLocaleString("en-US")} lines`
            : `${text.length.toLocaleString("en-US")} characters`}
        </div>
      )}
    </>
  );
}
