// Moves from item to item: submitting, skipping, sending back and stepping back, and keeping leases alive.

import { call } from "../api.js";
import { fill, html, plural } from "../dom.js";
import { outbox } from "../outbox.js";
import { ask } from "./dialogs.js";
import { Feed, withPicture } from "./feed.js";
import { answerOf, imageDecision, isMiscounted, isUndecided, toSubmission, withRestAccepted } from "./work.js";

const POLL_MS = 2000;
const RENEW_MS = 60_000;
const IDLE_MS = 10 * 60_000; // a page left alone this long lets its leases lapse

export class Flow {
  done = []; // leases, latest last
  warning = "";
  #poll = 0;
  #busy = false;
  #doubted = null; // the work whose count was last pointed out
  #heldUp = null; // the work that was not submitted at once, since something was unfinished
  #lastActive = Date.now();

  constructor(editor) {
    const { store, config, signal } = editor;
    Object.assign(this, { editor, store, config });
    this.feed = config.next ? new Feed(config, () => store.item || this.#busy || this.#advance()) : null;
    const renewing = setInterval(() => this.#isIdle || this.#renew(), RENEW_MS);
    for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => this.#wake(), { signal, capture: true });
    // Another tab, or this page before a reload, may have shared these leases and let them go.
    addEventListener("focus", () => this.#wake(true), { signal });
    setTimeout(() => signal.aborted || this.#renew(), POLL_MS);
    addEventListener("pagehide", () => this.#release(), { signal });
    addEventListener("pageshow", (event) => event.persisted && location.reload(), { signal });
    signal.addEventListener("abort", () => {
      clearInterval(renewing);
      clearTimeout(this.#poll);
      this.#release();
    });
  }

  async start() {
    await outbox.flush(); // so that work from a closed tab is on the server before we ask for it
    if (this.feed) return this.#advance();
    try {
      this.#show(await withPicture(await call(this.config.open)));
    } catch (error) {
      const { history, done, back } = this.config;
      const link = (href, text) => html("a", { class: "button", href }, text);
      const links = [link(history, "See its history"), ...(done === back ? [] : [link(done, "Go on to the next")])];
      this.#explain("This image cannot be opened now", error.message, html("div", { class: "row" }, ...links));
    }
  }

  submit() {
    const { store } = this;
    const { unfinished } = this.editor.pointer;
    if (unfinished && this.#heldUp !== store.work) {
      this.#heldUp = store.work;
      return store.set({ tip: `${unfinished} Submit again to go on without it.` });
    }
    if (imageDecision(store.work) === "reject") return this.#submit(store.work);
    if (!store.item.picture) return store.set({ tip: "The picture did not load, so its marks cannot be accepted. Reload, or skip it." });
    const shown = new Set(store.hidden ? [] : store.visible);
    const unseen = store.work.marks.filter((mark) => isUndecided(mark) && !shown.has(mark)).length;
    if (unseen) return store.set({ revealed: true, hidden: false, tip: `${plural(unseen, "hidden mark")} now shown. Press Enter again to accept.` });
    if (!store.item.question || this.#isAnswered()) this.#submit({ ...withRestAccepted(store.work), answer: answerOf(store.work) || null });
  }

  /** Says what is amiss, if anything. A count that differs from its witnesses passes the second time. */
  #isAnswered() {
    const { store } = this;
    const { work, item } = store;
    const isInteger = item.question.answer_type === "integer";
    if (!(isInteger ? /^[+-]?\d{1,100}$/ : /./).test(answerOf(work))) {
      store.set({ tip: isInteger ? "Type the answer, as a whole number." : "Type the answer." });
      this.editor.parts.answer.focus();
      return false;
    }
    if (!isMiscounted(work) || this.#doubted === work) return true;
    this.#doubted = work;
    store.set({ tip: "The answer is not the number of witnesses. Correct one of them, or press Enter again to submit it as it is." });
    return false;
  }

  agree(advice) {
    if (this.editor.edits.adopt(advice)) this.submit();
  }

  rejectImage() {
    const { work } = this.store;
    this.#submit({ ...work, image: { ...work.image, decision: "reject" } });
  }

  skip() {
    this.#end("skip", {});
  }

  async sendBack() {
    if (this.store.item.is_blind) return;
    const comment = await ask(this.editor.parts.ask, "What needs doing?", "", true);
    if (comment) this.#end("rework", { comment, work: { ...toSubmission(this.store.work), draft: this.editor.drafts.id } });
  }

  /** Reopens the last item as it was stored. Submitting it again adds a review; it erases none. */
  async stepBack() {
    const { store, feed } = this;
    const lease = this.done.at(-1);
    if (!lease || this.#busy) return;
    this.#busy = true;
    try {
      await outbox.flush();
      if (outbox.waiting.some((request) => request.lease === lease)) throw new Error("The last image is not saved yet, so it cannot be reopened.");
      const item = await withPicture(await call(`${this.config.leases}${lease}/reopen/`));
      this.done.pop();
      if (store.item) feed.ready.unshift({ ...store.item, drafts: this.editor.drafts.leave() });
      feed.hold(item);
      this.#show(item);
    } catch (error) {
      store.set({ tip: error.message });
    } finally {
      this.#busy = false;
    }
  }

  /** While true, the item on screen is about to be replaced, so keys must not act on it. */
  get isBusy() {
    return this.#busy;
  }

  /** If it is refused, the work becomes a draft, and the image must not come back before that is stored. */
  #submit(work) {
    const { drafts } = this.editor;
    this.#end("submit", { ...toSubmission(work), draft: drafts.id }, { ...drafts.request(work), ends: true });
  }

  async #end(action, body, fallback) {
    const { item } = this.store;
    const url = `${this.config.leases}${item.lease}/${action}/`;
    // The draft's id is in the key so that two tabs with one lease do not replace each other's request.
    const { drafts } = this.editor;
    outbox.put({ ...drafts.about(), key: `${action}-${drafts.id}`, ends: true, url, body, fallback });
    if (!this.feed) {
      this.#show(null);
      await Promise.race([outbox.flush(), new Promise((resolve) => setTimeout(resolve, POLL_MS))]);
      return location.assign(this.config.done);
    }
    this.feed.letGo(item);
    this.done.push(item.lease);
    this.#advance();
  }

  async #advance() {
    clearTimeout(this.#poll);
    const item = this.feed.ready.shift();
    if (item || this.store.item) this.#show(item ?? null);
    if (item) return void setTimeout(() => this.feed.fill().catch(() => {}), 60); // after the paint
    try {
      await outbox.flush();
      await this.feed.fill();
      if (!this.store.item) await this.#explainEmpty();
    } catch (error) {
      if (!this.store.item) this.#explain("The next image cannot be fetched", `${error.message} Trying again.`);
    }
    clearTimeout(this.#poll);
    if (!this.store.item && !this.editor.signal.aborted) this.#poll = setTimeout(() => this.store.item || this.#advance(), POLL_MS);
  }

  #show(item) {
    const { element, viewport, names, drafts, edits, pointer, parts } = this.editor;
    this.warning = "";
    pointer.cancel();
    for (const dialog of [parts.picker, parts.ask]) dialog.close(); // its answer would land on the next item
    element.dataset.state = item ? "open" : "loading";
    if (!item) return this.store.open(null);
    clearTimeout(this.#poll);
    names.learn(item.marks);
    drafts.open(item);
    viewport.show(item.image, item.picture ?? html("img", { alt: "" }));
    edits.look();
  }

  async #explainEmpty() {
    const { element, parts } = this.editor;
    const response = await fetch(this.config.empty, { redirect: "error" });
    if (!response.ok) throw new Error(`The server answered with status ${response.status}.`);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").body.firstElementChild;
    if (fresh.textContent !== parts.empty.textContent) fill(parts.empty, fresh);
    if (!this.store.item) element.dataset.state = "empty";
  }

  #explain(heading, text, action) {
    fill(this.editor.parts.empty, html("div", { class: "empty" }, html("h2", {}, heading), html("p", {}, text), action));
    this.editor.element.dataset.state = "empty";
  }

  get #held() {
    return [this.store.item, ...(this.feed?.ready ?? [])].filter(Boolean);
  }

  get #isIdle() {
    return Date.now() - this.#lastActive > IDLE_MS;
  }

  /** After a break, others may have reviewed the items in hand. That has to show before any work goes into them. */
  #wake(isBack = this.#isIdle) {
    this.#lastActive = Date.now();
    if (isBack) this.#renew();
  }

  #renew() {
    for (const item of this.#held) {
      call(`${this.config.leases}${item.lease}/renew/`).then(() => this.#renewed(item), (error) => error.isPassing || this.#renewed(item, error));
    }
  }

  #renewed(item, refusal) {
    if (item === this.store.item) {
      this.warning = refusal ? `${refusal.message} Your edits are kept as a draft.` : "";
      this.store.set({});
    } else if (refusal && this.#held.includes(item)) this.feed.letGo(item);
  }

  #release() {
    for (const { lease } of this.#held) call(`${this.config.leases}${lease}/release/`, {}, { keepalive: true }).catch(() => {});
  }
}
