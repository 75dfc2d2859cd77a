import { CopyButton } from "./copy";

export function Code({ code, language }: { code: string; language?: string }) {
  return (
    <div class="cs-code">
      <div class="cs-code-head">
        <span>{language}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre>{code}</pre>
    </div>
  );
}
