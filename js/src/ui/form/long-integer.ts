// A JavaScript number would round a long integer. The kernel sends one as text, and gets it back like this.
export class LongInteger {
  constructor(readonly $integer: string) {}

  toString() {
    return this.$integer;
  }
}

export const isLongInteger = (text: unknown): text is string =>
  typeof text === "string" && /^[+-]?\d+$/.test(text) && !Number.isSafeInteger(Number(text));

const STRING_OR_NUMBER = /"(?:\\.|[^"\\])*"|-?\d[\d.e+-]*/gi;

export function parseKeepingDigits(json: string): unknown {
  const marked = json.replace(STRING_OR_NUMBER, (it) => (isLongInteger(it) ? `{"$integer":"${it}"}` : it));
  return JSON.parse(marked, (_, value) =>
    isLongInteger(value?.$integer) ? new LongInteger(value.$integer) : value,
  );
}
