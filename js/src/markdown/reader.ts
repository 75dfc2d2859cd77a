import { type Flow, feed, newFlow } from "./blocks";
import { definition, type Links } from "./links";
import { detach, extendsText } from "./sequence";

// Unfinished lines that may yet become a fence, rule, item, table rule or link definition.
const ONLY_MARKS = /^(?:[\s>*+\-_=#`~|:$\\[\]]|\d{1,9}(?:[.)]|$)|(?<=\[)[xX])*$/;
const DEFINITION_SO_FAR = /^ {0,3}\[[^\]^]*\](?::\s*\S*(?:\s+(?:["'(].*)?)?)?$/;

export const NO_LINKS: Links = Object.create(null);

/** Reads a text that grows. Each finished line is read once, whatever pieces it came in. */
export class Reader {
  private text = "";
  private unfinished = "";
  private flow = newFlow();
  private links = NO_LINKS;

  read(text: string, streaming: boolean): { flow: Flow; links: Links } {
    if (!extendsText(text, this.text)) Object.assign(this, new Reader());
    let added = detach(text.slice(this.text.length));
    if (this.text.endsWith("\r") && added[0] === "\n") added = added.slice(1);
    this.text = text;

    let links = this.links;
    const define = (line: string) => {
      const entry = definition(line);
      if (!entry) return false;
      // A new object tells the view to look again at references that it couldn't resolve.
      if (links === this.links) links = Object.assign(Object.create(null), links);
      links[entry[0]] ??= entry[1];
      return true;
    };

    const lines = added.split(/\r\n?|\n/);
    lines[0] = this.unfinished + lines[0];
    const rest = lines.pop() as string;
    for (const line of lines) this.flow = feed(this.flow, line, define);
    this.unfinished = rest;
    this.links = links;

    const held =
      !rest || (streaming && rest.length < 2000 && (ONLY_MARKS.test(rest) || DEFINITION_SO_FAR.test(rest)));
    const flow = held ? this.flow : feed(this.flow, rest, define);
    return { flow, links };
  }
}
