// Runs before any script of the page: counts websocket traffic, and times clicks, keys and paints.
(() => {
  const probe = { bytes: 0, messages: 0, keys: [], clickedAt: 0, seenAt: 0 };
  window.probe = probe;

  // Jupyter's frames are binary. marimo's are text, and all that it is given is ASCII.
  function count(data) {
    probe.bytes += data.byteLength ?? data.size ?? data.length;
    probe.messages++;
  }
  window.WebSocket = class extends WebSocket {
    constructor(...options) {
      super(...options);
      this.addEventListener("message", (event) => count(event.data));
    }
    send(data) {
      count(data);
      super.send(data);
    }
  };

  /** A task that is posted from a frame's callback runs once that frame is painted. */
  function afterPaint(callback) {
    requestAnimationFrame(() => scheduler.postTask(callback, { priority: "user-blocking" }));
  }
  // An event's own time includes its wait for a busy page.
  const age = (event) => performance.now() - event.timeStamp;
  addEventListener("click", (event) => (probe.clickedAt = Date.now() - age(event)), true);
  addEventListener("keydown", (event) => afterPaint(() => probe.keys.push(age(event))), true);

  // marimo and Panel draw inside shadow roots.
  const roots = [];
  let observer;
  const changes = { subtree: true, childList: true, characterData: true };
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.push(new WeakRef(root));
    observer?.observe(root, changes);
    return root;
  };

  function textNodes(node, found = []) {
    if (node.nodeType === Node.TEXT_NODE) found.push(node);
    if (node.nodeName === "STYLE" || node.nodeName === "SCRIPT") return found;
    // cellside keeps a hidden copy for readers without a kernel, which must not pass for the live view.
    if (node.classList?.contains("cellside-transcript")) return found;
    if (node.shadowRoot) textNodes(node.shadowRoot, found);
    for (let child = node.firstChild; child; child = child.nextSibling) textNodes(child, found);
    return found;
  }
  probe.text = () => textNodes(document.body).map((node) => node.data).join("");

  /** Sets `seenAt` once `marker` has been drawn `times` times. Until it appears, only changes are read. */
  probe.watch = (marker, times) => {
    probe.seenAt = 0;
    const isDrawn = (node) => node.data.includes(marker) && node.parentElement?.checkVisibility();
    const areDrawn = () => textNodes(document.body).filter(isDrawn).length >= times;
    function look() {
      observer.disconnect();
      observer = undefined;
      const check = () => (areDrawn() ? afterPaint(() => (probe.seenAt = Date.now())) : setTimeout(check, 10));
      check();
    }
    const note = (nodes) => nodes.some((node) => node.textContent.includes(marker)) && look();
    observer = new MutationObserver((records) =>
      note(records.flatMap((record) => (record.type === "childList" ? [...record.addedNodes] : record.target))),
    );
    for (const root of [document.body, ...roots.flatMap((root) => root.deref() ?? [])]) observer.observe(root, changes);
    note(textNodes(document.body));
  };
})();
