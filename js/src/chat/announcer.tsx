import { useEffect, useRef, useState } from "preact/hooks";
import { questionOf, waitingCalls } from "../calls/state";
import type { Message } from "../generated/chat";

const LONGEST = 600;
// Orca drops what comes amid a burst of changes to the page.
const SETTLE_MS = 700;
const BLOCKS = "p, li, th, td, pre, h1, h2, h3, h4, h5, h6";

/** The start of an answer as it is drawn, which has no Markdown marks. */
function opening(message: Element): string {
  let [said, last]: [string, Element?] = [""];
  for (const text of message.querySelectorAll(":scope > .cs-markdown")) {
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (said.length <= LONGEST && walker.nextNode()) {
      const parent = walker.currentNode.parentElement as Element;
      const formula = parent.closest(".cs-maths");
      const block = formula ?? parent.closest(BLOCKS);
      if (!block || (formula && block === last)) continue;
      said += (block === last ? "" : " ") + (formula ? "(formula)" : walker.currentNode.textContent);
      last = block;
    }
  }
  return said.length > LONGEST ? `${said.slice(0, LONGEST)}… The rest is in the chat.` : said;
}

function wording(message: Message, drawn: Element): string {
  const waiting = waitingCalls(message).map((call) => call.name);
  if (waiting.length) {
    const questions = [...drawn.querySelectorAll(".cs-asking-title strong")].map((it) => it.textContent);
    return `Waiting for you: ${(questions.length ? questions : waiting).join(", ")}`;
  }
  const ending = drawn.querySelector(":scope > .cs-ending")?.firstChild?.textContent ?? "";
  const answer = message.reason === "cancelled" ? "" : opening(drawn);
  // Without a prefix, Orca takes a short answer for a repeat of the transcript's text, and skips it.
  return answer ? `Answer:${answer} ${ending}`.trim() : ending || "Done.";
}

/** A key that changes only when there is news. An error announces itself. */
function newsOf(message?: Message): string {
  if (message?.role !== "assistant" || message.error) return "";
  const open = message.status === "running" || message.status === "requires-action";
  return open ? String(waitingCalls(message).map((call) => questionOf(call) ?? call.id)) : message.id;
}

/** Tells a screen reader of finished answers and of calls that wait, but not of each token. */
export function Announcer({ message }: { message?: Message }) {
  const region = useRef<HTMLDivElement>(null);
  const [text, setText] = useState("");
  const news = newsOf(message);
  const told = useRef(news);
  useEffect(() => {
    if (news === told.current) return;
    told.current = news;
    setText("");
    if (!news || !message) return;
    const timer = setTimeout(() => {
      const drawn = region.current?.closest(".cellside")?.querySelector(".cs-messages > [data-last]");
      if (drawn) setText(wording(message, drawn));
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [news]);
  return (
    <div ref={region} class="cs-hidden-text" role="status">
      {text}
    </div>
  );
}
