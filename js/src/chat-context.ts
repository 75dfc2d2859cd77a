import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Action } from "./generated/chat";

export interface Attached {
  key: string;
  name: string;
  size: number;
}

/** What the parts of one view can do with its chat. */
export interface ChatContextValue {
  /** Resolves to the kernel's answer, or rejects with a Refusal. */
  act<T = unknown>(action: Action): Promise<T>;
  /** Acts, and shows a refusal above the composer. */
  tell(action: Action): void;
  /** Sends a question that a button offers. The button then goes, so the composer gets the focus. */
  ask(text: string): void;
  /** Adds to the draft, for the person to send. */
  compose(text: string, attached?: Attached[]): void;
  /** Puts the focus in the composer, as when the focused control is about to go, unless it is in use. */
  focus(): void;
  inspect(message: string): void;
  /** Seconds since the epoch, by the kernel's clock. */
  now(): number;
}

export const ChatContext = createContext<ChatContextValue>(undefined as never);
export const useChat = (): ChatContextValue => useContext(ChatContext);
