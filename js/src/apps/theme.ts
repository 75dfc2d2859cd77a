// The chat's look, under the names that apps know.
import type { McpUiHostContext, McpUiStyles } from "@modelcontextprotocol/ext-apps/app-bridge";

const TONES = { info: "link", danger: "danger", success: "success", warning: "warning" };
const COLOURS: Record<string, string> = {
  "background-primary": "var(--cs-bg)",
  "background-secondary": "var(--cs-subtle)",
  "background-tertiary": "var(--cs-hover)",
  "background-inverse": "var(--cs-text)",
  "text-primary": "var(--cs-text)",
  "text-secondary": "var(--cs-muted)",
  "text-tertiary": "var(--cs-muted)",
  "text-inverse": "var(--cs-bg)",
  "border-primary": "var(--cs-border)",
  "border-secondary": "var(--cs-border)",
  "border-tertiary": "var(--cs-hover)",
  "ring-primary": "var(--cs-accent)",
};
for (const [tone, ours] of Object.entries(TONES)) {
  COLOURS[`background-${tone}`] = `color-mix(in srgb, var(--cs-${ours}) 12%, var(--cs-bg))`;
  for (const use of ["text", "border", "ring"]) COLOURS[`${use}-${tone}`] = `var(--cs-${ours})`;
}

/** Takes a computed colour: rgb() counts to 255, and color() to 1. */
export function isLight(colour: string): boolean {
  const [red = 0, green = 0, blue = 0] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
  return (0.3 * red + 0.59 * green + 0.11 * blue) / (colour.startsWith("rgb") ? 255 : 1) > 0.5;
}

/** Hosts mark a dark theme in many ways, but all of them make the text light. */
export function lookOf(element: HTMLElement): Pick<McpUiHostContext, "theme" | "styles"> {
  const probe = element.appendChild(document.createElement("span"));
  probe.style.cssText = "display:none;border-radius:var(--cs-radius)";
  const style = getComputedStyle(probe);
  const variables: Record<string, string> = {
    "--font-sans": style.fontFamily,
    "--font-mono": style.getPropertyValue("--cs-mono"),
    "--font-text-md-size": style.fontSize,
    "--border-radius-md": style.borderTopLeftRadius,
  };
  const theme = isLight(style.color) ? "dark" : "light";
  for (const [name, value] of Object.entries(COLOURS)) {
    probe.style.color = value;
    variables[`--color-${name}`] = style.color;
  }
  probe.remove();
  return { theme, styles: { variables: variables as McpUiStyles } };
}
