// One app on the page: its frame, its bridge, and what it is told.
import {
  AppBridge,
  type McpUiHostCapabilities,
  type McpUiHostContext,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import type { CallState, Mounted, Surroundings } from "./contract";
import { serve } from "./requests";
import { policyFor, relayPage, SANDBOX } from "./sandbox";
import { lookOf } from "./theme";

interface Page {
  html: string;
  csp: unknown;
  border: boolean;
  tool: NonNullable<McpUiHostContext["toolInfo"]>["tool"];
}

const FIRST_HEIGHT = 160;
const MAX_HEIGHT = 720;
const THEME_INTERVAL = 400;
const TEARDOWN_PATIENCE = 1000;
const CAPABILITIES: McpUiHostCapabilities = {
  openLinks: {},
  serverTools: {},
  serverResources: {},
  message: { text: {} },
  updateModelContext: { text: {}, structuredContent: {} },
};

export class Frame implements Mounted {
  private readonly frame = document.createElement("iframe");
  private readonly box: HTMLElement;
  private readonly resizes = new ResizeObserver(() => this.refresh());
  private page?: Page;
  private bridge?: AppBridge;
  private state?: CallState;
  /** What this load of the app has been sent. Unset until it has initialised. */
  private sent?: { partial?: string; input?: boolean; result?: boolean };
  private themeWatch?: ReturnType<typeof setInterval>;
  private closed = false;

  constructor(private readonly host: Surroundings) {
    this.box = host.slot.parentElement as HTMLElement;
    this.open().catch(this.fail);
  }

  update(state: CallState): void {
    this.state = state;
    this.tell().catch(this.fail);
  }

  /** A popover escapes the notebook's clipping without moving the frame, which would reload it. */
  expand = (wanted: boolean): boolean => {
    const expanded = wanted && "popover" in this.box;
    if (expanded !== this.box.hasAttribute("popover")) {
      this.box.popover = expanded ? "auto" : null;
      if (expanded) this.box.showPopover();
      this.host.show({ expanded });
      this.refresh();
    }
    return expanded;
  };

  close(): void {
    if (this.closed) return;
    this.expand(false);
    this.closed = true;
    this.resizes.disconnect();
    clearInterval(this.themeWatch);
    this.box.removeEventListener("toggle", this.toggled);
    const { frame, bridge } = this;
    const remove = () => {
      bridge?.close();
      frame.remove();
    };
    // The card is about to go, and a frame dies with it. Where it can move alive, the app gets a last word.
    const body = document.body as HTMLElement & { moveBefore?(node: Node, child: null): void };
    if (bridge && this.sent && frame.isConnected && body.moveBefore) {
      frame.style.display = "none";
      body.moveBefore(frame, null);
      bridge.teardownResource({}, { timeout: TEARDOWN_PATIENCE }).then(remove, remove);
    } else remove();
  }

  private async open(): Promise<void> {
    const { frame, host } = this;
    host.slot.style.minHeight = `${FIRST_HEIGHT}px`;
    const page = (await host.ask({ method: "page", params: {} })) as Page;
    if (this.closed) return;
    this.page = page;
    frame.title = host.title;
    frame.setAttribute("sandbox", SANDBOX);
    frame.referrerPolicy = "no-referrer";
    this.fit(FIRST_HEIGHT);
    frame.srcdoc = relayPage(policyFor(page.csp, location));
    // It loads again whenever the notebook moves the cell.
    frame.onload = () => this.connect(page).catch(this.fail);
    host.slot.style.minHeight = "";
    host.slot.append(frame);
    host.show({ ready: true, borderless: !page.border });

    this.resizes.observe(host.slot);
    this.box.addEventListener("toggle", this.toggled);
    // No event tells of a new theme in every host.
    let seen = "";
    this.themeWatch = setInterval(() => {
      const { color, backgroundColor, font } = getComputedStyle(this.box);
      const now = `${color} ${backgroundColor} ${font}`;
      if (now !== seen && this.refresh()) seen = now;
    }, THEME_INTERVAL);
  }

  private async connect(page: Page): Promise<void> {
    const target = this.frame.contentWindow;
    if (!target || this.closed) return;
    this.bridge?.close();
    this.sent = undefined;
    const options = { hostContext: this.context() };
    const bridge = new AppBridge(null, { name: "cellside", version: "1" }, CAPABILITIES, options);
    this.bridge = bridge;
    serve(bridge, this.host, (wanted) => !this.closed && this.expand(wanted));
    bridge.onsizechange = ({ height }) => {
      if (height && !this.box.popover) this.fit(height);
    };
    bridge.oninitialized = () => {
      this.sent = {};
      this.refresh();
      this.tell().catch(this.fail);
    };
    bridge.onrequestteardown = () => {
      this.host.show({ fault: "The app closed itself." });
      this.close();
    };
    await bridge.connect(new PostMessageTransport(target, target));
    await bridge.sendSandboxResourceReady({ html: page.html });
  }

  private async tell(): Promise<void> {
    const { bridge, sent, state } = this;
    if (!bridge || !sent || !state || this.closed) return;
    if (state.phase === "streaming") {
      const partial = JSON.stringify(state.input);
      if (partial === sent.partial) return;
      sent.partial = partial;
      return bridge.sendToolInputPartial({ arguments: state.input });
    }
    if (!sent.input) {
      sent.input = true;
      await bridge.sendToolInput({ arguments: state.input });
    }
    if (state.phase === "done" && !sent.result) {
      sent.result = true;
      const result = await this.host.ask({ method: "result", params: {} });
      if (this.sent === sent) await bridge.sendToolResult(result as never);
    }
  }

  private context(): McpUiHostContext {
    const { slot } = this.host;
    const expanded = Boolean(this.box.popover);
    const width = slot.clientWidth;
    const look = lookOf(slot);
    this.frame.style.colorScheme = look.theme ?? "";
    return {
      ...look,
      toolInfo: this.page && { tool: this.page.tool },
      displayMode: expanded ? "fullscreen" : "inline",
      availableDisplayModes: "popover" in this.box ? ["inline", "fullscreen"] : ["inline"],
      containerDimensions: expanded ? { width, height: slot.clientHeight } : { width, maxHeight: MAX_HEIGHT },
      locale: navigator.language,
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      platform: "web",
    };
  }

  private fit(height: number): void {
    this.frame.style.setProperty("--cs-app-height", `${Math.min(Math.ceil(height), MAX_HEIGHT)}px`);
  }

  private refresh(): boolean {
    // A cell that is scrolled far away measures zero.
    if (!this.sent || this.closed || !this.host.slot.clientWidth) return false;
    this.bridge?.setHostContext(this.context());
    return true;
  }

  private toggled = (event: Event): void => {
    if ((event as ToggleEvent).newState === "closed") this.expand(false);
  };

  private fail = (error: Error): void => {
    if (this.closed) return;
    this.host.show({ fault: `The app could not be loaded. ${error.message}` });
    this.close();
  };
}
