import type { Action, View } from "../generated/chat";
import { Refusal } from "./context";
import { type AnyModel, ignoreSlowStart, type Signal, type WidgetModel } from "./model";
import { applyPatch } from "./patch";
import { type Reply, Requests } from "./requests";

const POLL_INTERVAL = 3000;
const SYNC_EXPIRY = 9000;
const GONE = "This chat is not connected to a kernel. Run its cell again.";
const DROPPED = "The connection dropped, so this may not have reached the kernel. Check, then try again.";

/** The kernel's answer to a sync: the actions that it has in hand, its clock, and its last patch. */
type Standing = { working: number[]; time: number; latest: number };

/** One chat's link to the kernel, shared by all of its views on the page. */
export class Connection {
  live = true;
  /** Seconds that the kernel's clock is ahead of ours. */
  clockOffset = 0;
  readonly requests: Requests;
  private readonly listeners = new Set<() => void>();
  private readonly chunks = new Map<string, Promise<unknown>>();
  private widgetModel?: WidgetModel;
  private status?: Signal<string>;
  private started?: Promise<void>;
  private poller?: ReturnType<typeof setInterval>;
  private announced = 0;
  private syncSent = 0;
  private lastPatch = 0;

  constructor(readonly model: AnyModel) {
    this.requests = new Requests(
      (content) => model.send(content),
      () => this.changed(),
    );
    model.on("change:patch", () => this.takePatch());
    model.on("change:snapshot", () => {
      this.takePatch();
      this.changed();
    });
    model.on("msg:custom", (content) => this.hear(content));
    model.on("comm_live_update", () => this.setLive(this.widgetModel?.comm_live !== false));
  }

  get view(): View {
    return this.model.get("snapshot").view;
  }

  /** A view is on the page until it calls what this returns. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    this.poller ??= setInterval(() => this.poll(), POLL_INTERVAL);
    this.started ??= this.start();
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size) return;
      clearInterval(this.poller);
      this.poller = undefined;
    };
  }

  act = async <T = unknown>(action: Action): Promise<T> => {
    await this.started;
    if (!this.live) throw new Refusal(GONE);
    return this.requests.send(action) as Promise<T>;
  };

  loadChunk = <T>(name: string): Promise<T> => {
    let chunk = this.chunks.get(name);
    if (!chunk) {
      chunk = this.act<string>({ type: "load-chunk", name }).then(async (packed) => {
        const bytes = new Blob([Uint8Array.from(atob(packed), (character) => character.charCodeAt(0))]);
        const source = await new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
        const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
        return import(url).finally(() => URL.revokeObjectURL(url));
      });
      chunk.catch(() => this.chunks.delete(name));
      this.chunks.set(name, chunk);
    }
    return chunk as Promise<T>;
  };

  /** The kernel outlives its chats, and its signal would keep each one's whole thread in memory. */
  close(): void {
    this.status?.disconnect(this.onStatus);
  }

  private onStatus = (_: unknown, status: string): void => {
    if (status === "autorestarting" || status === "dead") this.setLive(false);
  };

  private async start(): Promise<void> {
    const manager = this.model.widget_manager;
    try {
      this.widgetModel = await manager?.get_model?.(this.model.get("snapshot").model_id);
      if (this.widgetModel) ignoreSlowStart(this.widgetModel);
      this.status = manager?.kernel?.statusChanged;
      this.status?.connect(this.onStatus);
    } catch {
      // A host without a full widget manager. The chat itself needs none.
    }
    this.setLive(this.widgetModel?.comm_live !== false);
    this.takePatch();
    this.sync();
  }

  /** Patches go into the snapshot trait's own object, so that saved widget state is always current. */
  private takePatch(): void {
    const snapshot = this.model.get("snapshot");
    const [number, ...operations] = this.model.get("patch") ?? [0];
    if (number === snapshot.number + 1) {
      snapshot.view = applyPatch(snapshot.view, operations);
      snapshot.number = number;
      this.lastPatch = Date.now();
      this.changed();
    }
    this.expect(number);
  }

  private expect(number: number): void {
    this.announced = Math.max(this.announced, number);
    if (this.announced > this.model.get("snapshot").number) this.sync();
  }

  private async hear(content: Partial<Reply> & { ping?: boolean; latest?: number }): Promise<void> {
    if (content.ping) {
      if (this.listeners.size) this.act({ type: "pong" }).catch(() => {});
      return;
    }
    // Trait updates are applied later than custom messages, even those that were sent before.
    await this.widgetModel?.state_change;
    if (content.latest) this.expect(content.latest);
    else this.requests.receive(content as Reply);
  }

  private poll(): void {
    const silent = this.view.running && Date.now() - this.lastPatch > POLL_INTERVAL;
    // Patches may be on their way, and a snapshot in their place would cost the whole thread.
    if (silent || !this.requests.idle) this.sync(false);
  }

  /** Gets a snapshot if we are behind, and finds the actions that were lost. One is in flight at a time. */
  private async sync(wantsSnapshot = true): Promise<void> {
    if (!this.live || Date.now() - this.syncSent < SYNC_EXPIRY) return;
    const sent = Date.now();
    this.syncSent = sent;
    const number = wantsSnapshot ? this.model.get("snapshot").number : null;
    const request = this.requests.send({ type: "sync", number });
    const own = this.requests.count;
    const reply = (await request.catch(() => {})) as Standing | undefined;
    if (!reply) return;
    this.syncSent = 0;
    if (Date.now() - sent < 500) this.clockOffset = reply.time - Date.now() / 1000;
    this.requests.abandon(DROPPED, (other) => other < own && !reply.working.includes(other));
    setTimeout(() => this.expect(reply.latest), 250);
  }

  private setLive(live: boolean): void {
    if (live === this.live) return;
    this.live = live;
    if (!live) this.requests.abandon(GONE);
    this.changed();
  }

  private changed(): void {
    for (const listener of this.listeners) listener();
  }
}
