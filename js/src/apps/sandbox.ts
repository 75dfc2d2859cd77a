// The two frames around an app. A policy can't stop a page from navigating itself, and carrying data out in
// the URL, but its parent's `frame-src` can. So the app is a frame inside one of ours, whose policy it inherits.

/** Without allow-same-origin, which would give the app the Jupyter page and so the kernel. */
export const SANDBOX = "allow-scripts allow-forms";

const SOURCE =
  /^(?:(?:https?|wss?):\/\/)?((?:\*\.(?=.+\.))?[a-z\d-]+(?:\.[a-z\d-]+)*)(?::(\d+|\*))?(?:\/[\w./~%@+-]*)?$/i;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;

type Place = Pick<URL, "hostname" | "port">;

/** Whether a declared source is well formed, and leaves out the server that this page came from. */
function isAllowed(source: unknown, page: Place): boolean {
  const [, name, port = ""] = (typeof source === "string" && SOURCE.exec(source.toLowerCase())) || [];
  if (!name) return false;
  const sameHost = name.startsWith("*")
    ? page.hostname.endsWith(name.slice(1))
    : name === page.hostname || (LOOPBACK.test(name) && LOOPBACK.test(page.hostname));
  return !(sameHost && (port === "*" || port.replace(/^(80|443)$/, "") === page.port));
}

/** Denies everything but what the page holds itself, and the domains that its resource declares. */
export function policyFor(declared: unknown, page: Place): string {
  const sources = (key: string, ...always: string[]) => {
    const given = (declared as Record<string, unknown> | null | undefined)?.[key];
    const allowed = Array.isArray(given) ? given.filter((source) => isAllowed(source, page)) : [];
    return [...always, ...allowed].join(" ") || "'none'";
  };
  const assets = sources("resourceDomains", "data:", "blob:");
  return [
    "default-src 'none'",
    `script-src 'unsafe-inline' 'unsafe-eval' ${assets}`,
    `style-src 'unsafe-inline' ${assets}`,
    ...["img", "font", "media"].map((kind) => `${kind}-src ${assets}`),
    `connect-src ${sources("connectDomains", "data:", "blob:")}`,
    `frame-src ${sources("frameDomains")}`,
    `base-uri ${sources("baseUriDomains")}`,
    "form-action 'none'",
  ].join("; ");
}

// A frame gets an opaque backdrop unless its colour scheme is its parent's, so this one follows the theme.
const RELAY = `
let app;
addEventListener("message", ({ source, data }) => {
  if (app && source === app.contentWindow) return parent.postMessage(data, "*");
  if (source !== parent) return;
  const theme = (data.result?.hostContext ?? data.params)?.theme;
  if (theme) document.documentElement.style.colorScheme = theme;
  if (data.method !== "ui/notifications/sandbox-resource-ready") return app?.contentWindow.postMessage(data, "*");
  app = document.createElement("iframe");
  app.title = "App";
  app.sandbox = "${SANDBOX}";
  app.srcdoc = data.params.html;
  document.body.replaceChildren(app);
});`;

/** The outer frame's page. It waits for the app's HTML, then passes messages both ways. */
export const relayPage = (policy: string): string =>
  `<!doctype html><meta http-equiv="Content-Security-Policy" content="${policy}">` +
  "<style>html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0}</style>" +
  `<script>${RELAY}</script><body>`;
