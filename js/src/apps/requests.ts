// What an app may ask of its host. The kernel decides which tools it can call.
import type { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import type { Surroundings } from "./contract";

type ToolResult = Awaited<ReturnType<NonNullable<AppBridge["oncalltool"]>>>;
interface Outcome {
  result?: ToolResult;
  waiting?: string;
}

const HEARTBEAT = 15_000;
const LONGEST_MESSAGE = 20_000;

export function webUrl(text: string): URL | undefined {
  try {
    const url = new URL(text);
    return /^https?:$/.test(url.protocol) ? url : undefined;
  } catch {
    return undefined;
  }
}

export function serve(bridge: AppBridge, host: Surroundings, expand: (expanded: boolean) => boolean): void {
  const ask = <T>(method: string, params: object = {}, ticket?: string) =>
    host.ask({ method, params, ticket }) as Promise<T>;
  const waiting = new Map<string, string>();
  const showWaiting = () => host.show({ waiting: [...waiting.values()][0] });

  bridge.oncalltool = async ({ name, arguments: args }, { mcpReq }) => {
    const ticket = Math.random().toString(36).slice(2);
    mcpReq.signal.addEventListener("abort", () => ask("cancel", {}, ticket).catch(() => {}));
    // An app gives up after a minute of silence, and a person may take longer over a gate.
    const progressToken = mcpReq._meta?.progressToken;
    let progress = 0;
    const heartbeat = setInterval(() => {
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress };
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    }, HEARTBEAT);
    try {
      let outcome = await ask<Outcome>("call", { name, arguments: args }, ticket);
      if (outcome.waiting) {
        waiting.set(ticket, outcome.waiting);
        showWaiting();
        expand(false); // The gate would be behind it.
        outcome = await ask<Outcome>("outcome", {}, ticket);
      }
      return outcome.result as ToolResult;
    } finally {
      clearInterval(heartbeat);
      if (waiting.delete(ticket)) showWaiting();
    }
  };
  bridge.onreadresource = ({ uri }) => ask("read", { uri });
  bridge.onlistresources = (params) => ask("resources", { cursor: params?.cursor });
  bridge.onlistresourcetemplates = (params) => ask("templates", { cursor: params?.cursor });
  bridge.onupdatemodelcontext = (params) => ask("context", params).then(() => ({}));
  bridge.onrequestdisplaymode = async ({ mode }) => ({
    mode: expand(mode === "fullscreen" && !waiting.size) ? "fullscreen" : "inline",
  });

  bridge.onmessage = async ({ content }) => {
    const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
    if (!text.trim() || text.length > LONGEST_MESSAGE) return { isError: true };
    expand(false);
    host.compose(text);
    return {};
  };

  // A URL can carry data out, so like a remote image it takes a click, and one that the app can't fake.
  let asking = false;
  bridge.onopenlink = async (params, { mcpReq }) => {
    const url = webUrl(params.url);
    if (!url || asking) return { isError: true };
    asking = true;
    const opened = await new Promise<boolean>((resolve) => {
      const answer = (open: boolean) => {
        if (open) window.open(url, "_blank", "noopener,noreferrer");
        resolve(open);
      };
      host.show({ link: { url, answer } });
      mcpReq.signal.addEventListener("abort", () => resolve(false));
    });
    asking = false;
    host.show({ link: undefined });
    return opened ? {} : { isError: true };
  };
}
