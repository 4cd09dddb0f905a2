// The image's open questions and comments, their pins on the stage, and the notice that work awaits approval.

import { read } from "../../api.js";
import { button, fill, html, svg } from "../../dom.js";
import { outbox } from "../../outbox.js";
import { bounds } from "../shapes.js";
import { nameOf } from "../work.js";

const MAX_TEXT = 5000;
const PIN_RADIUS = 10;

const textBox = (label, attributes) => html("textarea", { "aria-label": label, maxlength: MAX_TEXT, required: true, ...attributes });

/** Enter sends, and Shift+Enter starts a line. */
function sendOnEnter(form, submitter) {
  form.querySelector("textarea").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit(submitter);
  });
  return form;
}

export class Threads {
  #item = null;
  #threads = [];
  #unsent = new Map(); // by thread, a reply that is being typed

  constructor(editor) {
    const { element, parts, store, signal } = editor;
    this.editor = editor;
    this.url = `${editor.config.api}threads/`;
    this.list = html("ol", { class: "threads", "aria-label": "Questions and comments", hidden: true });
    this.pins = svg("svg", { class: "pins", "aria-hidden": "true" });
    this.notice = html("p", { class: "notice approving", hidden: true });
    this.dialog = html("dialog", { class: "new-thread", "aria-labelledby": "thread-title" });
    element.querySelector(".decide").before(this.list);
    parts.stage.append(this.pins);
    parts.banners.before(this.notice);
    element.append(this.dialog);
    store.addEventListener("change", () => this.#update(), { signal });
    outbox.addEventListener("sent", ({ detail }) => detail.request.url.startsWith(this.url) && this.#receive(detail.reply), { signal });
  }

  /** Opens the dialog for a question or a comment. Enter asks, or for someone who is approving, comments. */
  start() {
    const { store, flow } = this.editor;
    const { focused, item } = store;
    const box = focused && bounds(focused.value)?.map((side) => Math.min(1, Math.max(0, side)));
    const text = textBox("Your question or comment", { rows: 3, autofocus: true });
    const isPinned = html("input", { type: "checkbox", checked: true });
    const sends = [html("button", { value: "ask" }, "Ask the leads, and move on"), html("button", { value: "comment" }, "Comment")];
    if (item.approves.length) sends.reverse();
    sends[0].className = "primary";
    const onsubmit = (event) => {
      event.preventDefault();
      if (!text.value.trim()) return;
      this.dialog.close();
      const place = box && isPinned.checked ? { box, mark: focused.isAdded || focused.isEvidence ? null : Number(focused.key) } : {};
      if (event.submitter.value === "ask") flow.ask({ text: text.value, ...place });
      else this.#send(this.url, { image: item.image.id, text: text.value, ...place });
    };
    const pin = box && html("label", { class: "check" }, isPinned, `Pin it to this ${nameOf(focused)}`);
    const buttons = html("div", { class: "row" }, sends, button("Cancel", () => this.dialog.close(), { class: "quiet" }));
    const form = html("form", { class: "stack", onsubmit }, html("h2", { id: "thread-title" }, "Ask or comment"), text, pin, buttons);
    fill(this.dialog, sendOnEnter(form, sends[0])).showModal();
  }

  #update() {
    const { item } = this.editor.store;
    if (item !== this.#item) this.#open(item);
    if (this.#threads.length) this.#drawPins();
  }

  #open(item) {
    this.#item = item;
    this.dialog.close(); // its text would land on the next item
    const names = item?.approves.join(" and ");
    this.notice.hidden = !names;
    if (names) fill(this.notice, html("strong", {}, `Work by ${names} awaits your approval. `), "Fix it, or send it back. Shift+Q pins a comment to a mark.");
    if (this.#threads.length || !this.list.hidden) this.#show([]);
    if (item?.open_threads) this.#load(item);
  }

  async #load(item) {
    const page = await read(`${this.url}?image=${item.image.id}&is_open=true`).catch(() => null);
    if (item !== this.#item) return;
    if (page) return this.#show(page.results);
    fill(this.list, html("li", { class: "row" }, "Its comments could not be loaded.", button("Try again", () => this.#load(item)))).hidden = false;
  }

  #receive(thread) {
    if (thread.image !== this.#item?.image.id) return;
    const threads = [...this.#threads.filter(({ id }) => id !== thread.id), thread].sort((a, b) => a.id - b.id);
    this.#item.open_threads = threads.length; // for when it is shown again
    this.#show(threads.filter(({ resolved }) => !resolved));
  }

  #show(threads) {
    this.#threads = threads;
    fill(this.list, threads.map((thread, index) => this.#row(thread, index + 1))).hidden = !threads.length;
    this.#drawPins();
  }

  #row(thread, number) {
    const { store, parts, edits } = this.editor;
    const text = textBox(`Reply to ${number}`, { rows: 1, placeholder: "Reply", oninput: () => this.#unsent.set(thread.id, text.value) });
    text.value = this.#unsent.get(thread.id) ?? "";
    const onsubmit = (event) => {
      event.preventDefault();
      if (text.value.trim()) this.#send(`${this.url}${thread.id}/comments/`, { text: text.value });
      this.#unsent.delete(thread.id);
      text.value = "";
      parts.stage.focus();
    };
    const goToMark = () => {
      const mark = store.markWith(String(thread.mark));
      if (mark) store.choose([mark]);
      edits.look();
    };
    const resolve = () => this.#send(`${this.url}${thread.id}/`, { is_resolved: true }, "PATCH");
    const form = html("form", { class: "pair", onsubmit }, text, thread.may_resolve && button("Resolve", resolve));
    return html(
      "li",
      {},
      button(number, goToMark, { class: "pin", "aria-label": `Go to the mark of ${number}`, disabled: !thread.mark }),
      thread.comments.map(({ author, text: said }) => html("p", {}, html("strong", {}, `${author}: `), said)),
      thread.awaits_answer && html("p", { class: "hint" }, "Awaits a lead's answer"),
      sendOnEnter(form),
    );
  }

  #drawPins() {
    const { store, viewport } = this.editor;
    const pins = this.#threads.map((thread, index) => {
      const mark = store.markWith(String(thread.mark));
      const box = (mark && bounds(mark.value)) ?? thread.box;
      if (!box) return null;
      const [[left, top], [right, bottom]] = [box.slice(0, 2), box.slice(2)].map((corner) => viewport.toScreen(corner));
      const place = !mark && svg("rect", { x: left, y: top, width: right - left, height: bottom - top });
      return [place, svg("circle", { cx: right, cy: top, r: PIN_RADIUS }), svg("text", { x: right, y: top }, index + 1)];
    });
    fill(this.pins, pins);
  }

  /** Sends it through the outbox, so that a comment outlasts a lost connection. */
  #send(url, body, method = "POST") {
    const { name, page } = this.editor.drafts.about();
    outbox.put({ key: `thread-${Date.now()}-${Math.random()}`, name, page, url, body, method });
  }
}
