/** `[path, value]` sets, `[path, text, 1]` appends and `[path]` deletes. */
export type Operation = [path: (string | number)[], value?: unknown, append?: 1];

type Container = Record<string | number, unknown>;

/** Copies only what lies on the operations' paths, so everything else keeps its identity. */
export function applyPatch<T>(state: T, operations: Operation[]): T {
  const copies = new Set<unknown>();
  const writable = (value: unknown): Container => {
    if (copies.has(value)) return value as Container;
    const copy = Array.isArray(value) ? value.slice() : { ...(value as object) };
    copies.add(copy);
    return copy as Container;
  };
  const root = writable(state);
  for (const operation of operations) {
    const [path, value, append] = operation;
    let parent = root;
    for (const key of path.slice(0, -1)) parent = put(parent, key, writable(parent[key]));
    const key = path.at(-1) as string | number;
    if (operation.length === 1) delete parent[key];
    else put(parent, key, append ? `${parent[key]}${value}` : value);
  }
  return root as T;
}

/** Keys come from a model's arguments, and assigning "__proto__" would not make a property. */
function put<V>(parent: Container, key: string | number, value: V): V {
  if (key !== "__proto__") parent[key] = value;
  else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  return value;
}
