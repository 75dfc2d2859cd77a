import { useMemo } from "preact/hooks";
import { useChunk } from "./chunk";
import { CopyButton } from "./copy";
import { pages } from "./pages";
import { cutCode, useParts } from "./parts";

function Highlighted({ code, language }: { code: string; language: string }) {
  const chunk = useChunk("highlight", !/^(|text|txt|plain|plaintext)$/.test(language));
  return useMemo(() => {
    const runs = chunk?.highlight(code, language);
    return (
      <>{runs?.map(([tone, text]) => (tone ? <span class={`cs-hl-${tone}`}>{text}</span> : text)) ?? code}</>
    );
  }, [chunk, code, language]);
}

export function Code({ code, language = "" }: { code: string; language?: string }) {
  // A fence's label may carry more, as in "{r}" or "python:main.py".
  const name = /[\w+#-]{1,24}/.exec(language)?.[0].toLowerCase() ?? "";
  const items = useParts(code, cutCode);
  return (
    <div class="cs-code mathjax_ignore" data-language={name || undefined} dir="ltr">
      <div class="cs-code-head">
        <span>{name || "text"}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>
        <code>
          {pages({
            items,
            perPage: 1,
            height: 450,
            tag: "span",
            version: name,
            draw: (part) => <Highlighted code={part} language={name} />,
          })}
        </code>
      </pre>
    </div>
  );
}
