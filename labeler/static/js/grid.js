// Keys for the crop grid. The sheet itself is a form that htmx swaps.

import { memoryOf } from "./memory.js";

const SETTLE_MS = 400; // a second press sooner than this after a new sheet came is a bounce or a double click
const flags = memoryOf(localStorage, "flagged");
const flagged = () => new Set(flags.read());

class CropGrid extends HTMLElement {
  connectedCallback() {
    this.sheet = this.querySelector("#sheet");
    this.listeners = new AbortController();
    const { signal } = this.listeners;
    const on = (target, type, listener, capture = false) => target.addEventListener(type, listener, { capture, signal });
    on(document, "keydown", (event) => this.press(event));
    on(this, "submit", (event) => this.holdIfUnseen(event), true);
    on(this.sheet, "change", () => this.remember());
    on(this.sheet, "htmx:after:swap", () => this.start());
    on(window, "pagehide", () => {
      const body = new FormData(this.sheet);
      body.set("leave", "");
      navigator.sendBeacon(this.sheet.getAttribute("hx-post"), body);
    });
    if (this.querySelector("#crops").childElementCount) this.start(); // htmx can be done before this script has loaded
  }

  disconnectedCallback() {
    this.listeners.abort();
  }

  get boxes() {
    return [...this.sheet.querySelectorAll("[name=flagged]")];
  }

  start() {
    const earlier = flagged(); // flags survive a reload or a closed tab
    for (const box of this.boxes) box.checked = earlier.has(box.value);
    (this.boxes[0] ?? this.sheet.querySelector("a"))?.focus({ preventScroll: true });
    scrollTo(0, 0);
    if (this.crops) this.shown = performance.now();
    this.remember();
    this.crops = [...this.sheet.querySelectorAll("image")].map((node) => Object.assign(new Image(), { src: node.href.baseVal }));
  }

  /** Stops the sheet from being sent on a bounce, or before all its crops have loaded and so can have been seen. */
  holdIfUnseen(event) {
    const isBounce = performance.now() - this.shown < SETTLE_MS;
    if (!isBounce && this.crops?.every((crop) => crop.complete && crop.naturalWidth)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!isBounce) this.sheet.querySelector("[data-tally]").textContent = "Some crops have not loaded; wait, or reload";
  }

  remember() {
    const { boxes } = this;
    const ids = flagged();
    for (const box of boxes) ids[box.checked ? "add" : "delete"](box.value);
    flags.write([...ids].slice(-500));
    const wrong = boxes.filter((box) => box.checked).length;
    const tally = this.sheet.querySelector("[data-tally]");
    if (tally) tally.textContent = wrong ? `Reject ${wrong}, accept ${boxes.length - wrong}` : `Accept all ${boxes.length}`;
  }

  press(event) {
    const { boxes } = this;
    if (!boxes.length || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("select, a, button")) return;
    const at = Math.max(0, boxes.indexOf(document.activeElement));
    const columns = getComputedStyle(this.querySelector(".crops")).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (step) boxes[at + step]?.focus();
    else if (event.key.toLowerCase() === "x") boxes[at].click();
    else if (event.key.toLowerCase() === "l" && this.dataset.search) location.assign(`${this.dataset.search}?mark=${boxes[at].value}`);
    else if (event.key !== "Enter") return;
    else if (!event.repeat) this.sheet.requestSubmit();
    event.preventDefault();
  }
}

customElements.define("crop-grid", CropGrid);
