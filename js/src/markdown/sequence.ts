/**
 * A list that only changes at its end, in constant time, and leaves its earlier version usable.
 * Versions share `store`, and each reads only the slots before its own last item.
 */
export interface Sequence<T> {
  readonly store: T[];
  readonly size: number;
  readonly last?: T;
}

export const empty = <T>(): Sequence<T> => ({ store: [], size: 0 });

export function push<T>({ store, size, last }: Sequence<T>, item: T): Sequence<T> {
  if (size) store[size - 1] = last as T;
  return { store, size: size + 1, last: item };
}

export const withLast = <T>({ store, size }: Sequence<T>, last: T): Sequence<T> => ({ store, size, last });

export const at = <T>({ store, size, last }: Sequence<T>, index: number) =>
  (index === size - 1 ? last : store[index]) as T;

/** A slice keeps its whole parent string alive, and a stream makes a new parent with every update. */
export const detach = (text: string) => ` ${text}`.slice(1);

/** String.startsWith compares a character at a time, which shows on a long answer. */
export const extendsText = (text: string, prefix: string) => text.slice(0, prefix.length) === prefix;
