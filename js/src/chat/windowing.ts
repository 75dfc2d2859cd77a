import type { Message } from "../generated/chat";

const GUESS = 110;
const MARGIN = 900;

/** A message to draw, and the height of those left out just before it. */
export interface Row {
  index: number;
  gap: number;
}

/** The heights of messages, as last seen or else guessed, and which of them lie near the viewport. */
export class Heights {
  private readonly known = new Map<string, number>();

  measure(elements: Iterable<HTMLElement>): void {
    for (const { dataset, offsetHeight } of elements) {
      if (dataset.message && offsetHeight) this.known.set(dataset.message, offsetHeight);
    }
  }

  /** The messages at these indexes, in order and each once. One that is negative is left out. */
  rows(messages: Message[], indexes: number[]): Row[] {
    const wanted = new Set(indexes);
    const rows: Row[] = [];
    let gap = 0;
    messages.forEach((message, index) => {
      if (wanted.has(index)) {
        rows.push({ index, gap });
        gap = 0;
      } else gap += this.of(message);
    });
    return rows;
  }

  /** The first message to draw when the end is in view. */
  firstNearEnd(messages: Message[], viewport: number): number {
    let start = messages.length;
    for (let room = viewport + MARGIN; start > 0 && room > 0; ) room -= this.of(messages[--start]);
    return start;
  }

  /** The messages to draw when the viewport starts `top` pixels into the list. */
  near(messages: Message[], top: number, viewport: number): [start: number, end: number] {
    let start = 0;
    let end = 0;
    for (let offset = 0; end < messages.length && offset < top + viewport + MARGIN; ) {
      offset += this.of(messages[end++]);
      if (offset < top - MARGIN) start = end;
    }
    return [start, end];
  }

  private of(message?: Message): number {
    return (message && this.known.get(message.id)) ?? GUESS;
  }
}
