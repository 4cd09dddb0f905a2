// Moves from item to item: submitting, skipping, sending back and stepping back, and keeping leases alive.

import { call } from "../api.js";
import { fill, html } from "../dom.js";
import { memoryOf } from "../memory.js";
import { outbox } from "../outbox.js";
import { doubts } from "./doubts.js";
import { Feed, readied } from "./feed.js";
import { answerOf, imageDecision, toSubmission, withRestAccepted } from "./work.js";

const POLL_MS = 2000;
const RENEW_MS = 60_000;
const IDLE_MS = 10 * 60_000; // a page left alone this long lets its leases lapse

export class Flow {
  done = []; // leases, latest last
  warning = "";
  #poll = 0;
  #busy = false;
  #told = { work: null, tips: [] }; // the doubts that have been raised about that work
  #lastActive = Date.now();
  #onShow = memoryOf(sessionStorage, `lease:${location.pathname}${location.search}`);

  constructor(editor) {
    const { store, config, signal } = editor;
    Object.assign(this, { editor, store, config });
    this.feed = config.next ? new Feed(editor, () => store.item || this.#busy || this.#advance()) : null;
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
    if (this.feed) return this.#resume().then(() => this.#advance());
    try {
      this.#show(await readied(await call(this.config.open), this.editor));
    } catch (error) {
      const { history, done, back } = this.config;
      const link = (href, text) => html("a", { class: "button", href }, text);
      const links = [link(history, "See its history"), ...(done === back ? [] : [link(done, "Go on to the next")])];
      this.#explain("This image cannot be opened now", error.message, html("div", { class: "row" }, ...links));
    }
  }

  submit() {
    const { store } = this;
    const { work } = store;
    if (this.#told.work !== work) this.#told = { work, tips: [] };
    for (const { tip, show, isFirm } of doubts(this.editor)) {
      if (!isFirm && this.#told.tips.includes(tip)) continue;
      this.#told.tips.push(tip);
      show?.();
      return store.set({ tip });
    }
    const answer = store.item.question ? answerOf(work) || null : work.answer;
    this.#submit(imageDecision(work) === "reject" ? work : { ...withRestAccepted(work), answer }, work);
  }

  agree(advice) {
    if (this.editor.edits.adopt(advice)) this.submit();
  }

  rejectImage() {
    const work = { ...this.store.work, image: { ...this.store.work.image, decision: "reject" } };
    this.#submit(work, work);
  }

  skip() {
    this.#end("skip", {});
  }

  /** Asks the leads, and moves on. The work so far stays a draft, and comes back with the answer. */
  ask(question) {
    this.#end("ask", question);
  }

  async sendBack() {
    if (this.store.item.is_blind) return;
    const comment = await this.editor.questions.text("What needs doing?", "", true);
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
      const item = await this.#reopened(lease);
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

  /** Whether the item on screen is about to be replaced. Keys must not act on it meanwhile. */
  get isBusy() {
    return this.#busy;
  }

  /**
   * Submits `work`. If that is refused, `own` is saved as a draft. It lacks the verdicts that Enter gave to the rest,
   * which should not clash with what someone else decided meanwhile.
   */
  #submit(work, own) {
    const { drafts } = this.editor;
    this.#end("submit", { ...toSubmission(work), draft: drafts.id }, { ...drafts.request(own), ends: true });
  }

  #end(action, body, fallback) {
    const { item } = this.store;
    const url = `${this.config.leases}${item.lease}/${action}/`;
    // The draft's id is in the key so that two tabs with one lease do not replace each other's request.
    const { drafts } = this.editor;
    outbox.put({ ...drafts.about(), key: `${action}-${drafts.id}`, ends: true, url, body, fallback });
    this.editor.element.dispatchEvent(new Event("moveon"));
    if (!this.feed) return this.#leave(item);
    this.feed.letGo(item);
    this.done.push(item.lease);
    this.#advance();
  }

  /** An image that was opened by itself is left only once the server has answered, since the next page needs it too. */
  #leave({ lease, image }) {
    const { signal } = this.editor;
    const listening = new AbortController();
    this.#show(null);
    outbox.addEventListener("change", () => {
      if (outbox.waiting.some((request) => request.lease === lease && request.ends)) {
        if (outbox.trouble) this.#explain("Waiting for the server", `${outbox.trouble} Your work on ${image.name} is kept in this browser, and will be sent as soon as possible.`);
      } else if (!signal.aborted) {
        listening.abort();
        location.assign(this.config.done);
      }
    }, { signal: listening.signal });
  }

  /** After a reload or Back, puts the item that was on show first, unless someone has taken or reviewed it since. */
  async #resume() {
    const lease = this.#onShow.read();
    if (!lease || performance.getEntriesByType("navigation")[0]?.type === "navigate") return;
    const item = await call(`${this.config.leases}${lease}/renew/`).then(() => this.#reopened(lease)).catch(() => null);
    if (!item) return;
    this.feed.hold(item);
    this.feed.ready.push(item);
  }

  async #reopened(lease) {
    return readied(await call(`${this.config.leases}${lease}/reopen/`), this.editor);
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
    const { element, store, viewport, names, drafts, edits, pen, pointer, parts } = this.editor;
    this.warning = "";
    this.#onShow.write(item?.lease ?? null);
    pen.isFresh = false;
    pointer.cancel();
    for (const dialog of [parts.picker, parts.ask]) dialog.close(); // its answer would land on the next item
    element.dataset.state = item ? "open" : "loading";
    if (!item) return this.store.open(null);
    clearTimeout(this.#poll);
    names.learn(item.marks);
    drafts.open(item);
    viewport.show(item.image, item.picture ?? html("img", { alt: "" }));
    if (store.drawsFaults && !store.sketch) store.set({ tool: "select" }); // or a drag to pan would reject the image
    edits.look();
    if (store.predictionsBy) this.editor.later.keepPredictions(this.editor);
    // After the paint. A model's tool has a worker read the image before the first click.
    const goOn = () => this.editor.complete().then(() => store.item === item && this.editor.toolbox.tool.start?.());
    requestAnimationFrame(() => setTimeout(goOn));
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

  /** Notes that the reviewer is at work. After a break it renews the leases, since others may have reviewed those items. */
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
      if (refusal?.status === 409) this.#catchUp(item, refusal.message).catch(() => {}); // the warning stands
    } else if (refusal && this.#held.includes(item)) this.feed.letGo(item);
  }

  /** Someone else has changed the image. Opens it as it is now, with the reviewer's changes made again. */
  async #catchUp(item, news) {
    const { store, feed, editor } = this;
    const fresh = await this.#reopened(item.lease);
    while (store.item === item && (editor.pointer.isDown || document.querySelector("dialog[open]"))) await new Promise((resolve) => setTimeout(resolve, 200));
    if (store.item !== item || this.#busy) return;
    feed?.letGo(item);
    feed?.hold(fresh);
    this.#show({ ...fresh, drafts: editor.drafts.leave() });
    editor.element.dispatchEvent(new Event("moveon"));
    this.warning = `${news} You now see the image as it stands, with any changes of yours.`;
  }

  #release() {
    for (const { lease } of this.#held) call(`${this.config.leases}${lease}/release/`, {}, { keepalive: true }).catch(() => {});
  }
}
