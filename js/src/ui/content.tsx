import type * as ui from "../generated/ui";
import { Glyph, Icon, type IconName } from "../icons";
import { Code, Markdown, SafeImage } from "../markdown";
import { own, type Props } from "./context";

const GLYPHS: Record<Exclude<ui.IconNode["name"], IconName>, string> = {
  calendar: "M4 6h16v14H4zM4 10h16M8 3v4m8-4v4",
  chart: "M4 4v16h16M9 16v-5m4 5V7m4 9v-3",
  cloud: "M7 18a4 4 0 0 1-.5-8 5.5 5.5 0 0 1 10.7-.5A4.3 4.3 0 0 1 17 18z",
  down: "m4 7 6 6 3-3 7 7m0-5v5h-5",
  heart: "M12 20 5 13a4.6 4.6 0 0 1 7-6 4.6 4.6 0 0 1 7 6z",
  info: "M12 11v5m0-8.5v.01M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18",
  mail: "M3 6h18v13H3zM3 7l9 7 9-7",
  pin: "M12 21c-4-4-7-7.5-7-11a7 7 0 0 1 14 0c0 3.5-3 7-7 11M12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  search: "m20 20-4.5-4.5M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13",
  star: "m12 3 2.8 5.9 6.2.8-4.5 4.4 1.1 6.4-5.6-3.1-5.6 3.1 1.1-6.4L3 9.7l6.2-.8z",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8m0-5v2m0 14v2M3 12h2m14 0h2M5.6 5.6 7 7m10 10 1.4 1.4m0-12.8L17 7M7 17l-1.4 1.4",
  table: "M4 5h16v14H4zM4 10h16M10 10v9",
  up: "m4 17 6-6 3 3 7-7m0 5V7h-5",
};

function AnyIcon({ name }: { name: string }) {
  const path = own<string>(GLYPHS, name);
  return path ? <Glyph name={name} path={path} /> : <Icon name={name as IconName} />;
}

export function Header({ node }: Props<ui.HeaderNode>) {
  const Tag = node.level === 1 ? "h2" : node.level === 3 ? "h4" : "h3";
  return <Tag class="cs-ui-header">{node.text}</Tag>;
}

export const Text = ({ node }: Props<ui.TextNode>) => (
  <div class="cs-ui-text" data-tone={node.tone}>
    {node.bold ? <strong>{node.text}</strong> : node.text}
  </div>
);

export const Caption = ({ node }: Props<ui.CaptionNode>) => <div class="cs-ui-caption">{node.text}</div>;

export const MarkdownText = ({ node }: Props<ui.MarkdownNode>) => <Markdown text={node.text} />;

export const CodeBlock = ({ node }: Props<ui.CodeNode>) => <Code code={node.text} language={node.language} />;

export const Fact = ({ node }: Props<ui.FactNode>) => (
  <dl class="cs-ui-fact">
    <dt class="cs-ui-caption">{node.label}</dt>
    <dd class="cs-ui-figure">{node.value}</dd>
    {node.detail && (
      <dd class="cs-ui-caption" data-tone={node.tone}>
        {node.detail}
      </dd>
    )}
  </dl>
);

export const Badge = ({ node }: Props<ui.BadgeNode>) => (
  <span class="cs-ui-badge" data-tone={node.tone}>
    {node.text}
  </span>
);

export const NamedIcon = ({ node }: Props<ui.IconNode>) => (
  <span
    class="cs-ui-icon"
    data-tone={node.tone}
    {...(node.label && { role: "img", "aria-label": node.label })}
  >
    <AnyIcon name={node.name} />
  </span>
);

export const Image = ({ node }: Props<ui.ImageNode>) => (
  <div class="cs-ui-image">
    <SafeImage src={node.src} alt={node.alt} />
  </div>
);

export function Alert({ node }: Props<ui.AlertNode>) {
  const { tone = "info" } = node;
  return (
    <div class="cs-ui-alert" role="note" data-tone={tone}>
      <AnyIcon
        name={tone === "success" ? "check" : tone === "warning" || tone === "danger" ? "alert" : "info"}
      />
      <div class="cs-ui-text">
        {node.title && <div class="cs-ui-title">{node.title}</div>}
        {node.text}
      </div>
    </div>
  );
}

export function Progress({ node }: Props<ui.ProgressNode>) {
  const share = node.value == null ? Number.NaN : Math.min(node.value / (node.max ?? 1), 1);
  // Rounded down, so that 100% means finished.
  const percent = share >= 0 ? Math.floor(share * 100 + 1e-9) : undefined;
  return (
    <div class="cs-ui-progress">
      <div class="cs-ui-caption">
        <span>{node.label}</span>
        {percent !== undefined && <span>{percent}%</span>}
      </div>
      <div role="progressbar" aria-label={node.label || "Progress"} aria-valuenow={percent}>
        <div style={{ width: `${percent ?? 30}%` }} />
      </div>
    </div>
  );
}

export const Placeholder = ({ text }: { text: string }) => (
  <div class="cs-ui-placeholder" role="note">
    <Icon name="alert" />
    <span>{text}</span>
  </div>
);
