export function Markdown({ text }: { text: string; streaming?: boolean }) {
  return <div class="cs-markdown mathjax_ignore">{text}</div>;
}
