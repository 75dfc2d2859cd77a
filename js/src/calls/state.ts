import type { Message, ToolCall } from "../generated/chat";

export const failed = (call: ToolCall): boolean => Boolean(call.is_error) || call.status === "incomplete";

export const gateIsOpen = ({ approval }: ToolCall): boolean =>
  Boolean(approval) && approval?.approved == null && !approval?.resolution;

/** The gate or interrupt that is shown, so that the kernel can refuse a click meant for another. */
export const questionOf = (call: ToolCall): string | undefined =>
  call.interrupt?.id ?? (gateIsOpen(call) ? call.approval?.id : undefined);

const callsOf = (message: Message): ToolCall[] =>
  (message.parts ?? []).filter((part) => part.type === "tool-call");

export const waitingCalls = (message: Message): ToolCall[] =>
  callsOf(message).flatMap((call) =>
    call.status === "requires-action" ? call : (call.messages ?? []).flatMap(waitingCalls),
  );

/** Whether it waits for a person, or its sub-agent does. */
export const waits = (call: ToolCall): boolean =>
  call.status === "requires-action" || (call.messages ?? []).some((message) => waitingCalls(message).length);

/** Whether it shows something that must not be folded away: a picture, a question, or a person's answer. */
export function standsAlone(call: ToolCall): boolean {
  return Boolean(
    call.card?.standalone ||
      call.card?.error ||
      call.kind === "human" ||
      call.kind === "agent" ||
      call.status === "requires-action" ||
      call.progress ||
      (call.approval && !call.approval.is_automatic) ||
      call.interactions?.some((entry) => entry.type === "human-response") ||
      Object.values(call.output ?? {}).some((node) => node.$type !== "Stream"),
  );
}

export const showsSomething = (message: Message): boolean =>
  callsOf(message).some((call) =>
    call.kind === "agent" ? call.messages?.some(showsSomething) : standsAlone(call),
  );

const LONGEST_SUMMARY = 160;

/** A call's arguments in one short line. */
export function summary({ input, args_text = "" }: ToolCall): string {
  if (!input) return args_text.slice(0, LONGEST_SUMMARY).replace(/[{}"]/g, "");
  const entries = Object.entries(input).filter(([, value]) => value !== null);
  const brief = (value: unknown) =>
    (typeof value === "string" ? value : JSON.stringify(value)).slice(0, LONGEST_SUMMARY);
  const shown = entries
    .slice(0, 6)
    .map(
      ([name, value]) => (entries.length > 1 || typeof value !== "string" ? `${name}: ` : "") + brief(value),
    );
  return shown.join(", ").slice(0, LONGEST_SUMMARY);
}

/** A result's preview is its JSON, or itself if it was text. Parsing would round a very long number. */
export function previewed({ preview = "" }: ToolCall): unknown {
  try {
    return /^[[{"]/.test(preview) && !/(?<![.\d])\d{16}/.test(preview) ? JSON.parse(preview) : preview;
  } catch {
    return preview;
  }
}
