// Requests that must not be lost. Each is written to localStorage before it is sent and stays there until the
// server has stored it, so it survives a closed tab and is sent by whichever page is open next. The server
// treats a repeat as nothing new, so two tabs may both send one.

import { call } from "./api.js";

const PREFIX = `truemark:${document.body.dataset.user}:outbox:`;
const MAX_WAIT_MS = 10_000;

class Outbox extends EventTarget {
  trouble = null; // why the last attempt failed, if it did
  #unstored = new Map(); // what localStorage had no room for
  #turn = Promise.resolve();
  #timer = 0;
  #failures = 0;
  #stamp = 0;

  /** A request is {key, url, body, method?, fallback?, ...}. It replaces any earlier one with its key. */
  put(request, delay = 0) {
    this.#stamp = Math.max(this.#stamp + 1, Date.now());
    this.#write({ ...request, stamp: this.#stamp });
    this.#later(delay);
  }

  remove(key) {
    this.#unstored.delete(key);
    localStorage.removeItem(PREFIX + key);
    this.dispatchEvent(new Event("change"));
  }

  get requests() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    const stored = keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
    return [...stored, ...this.#unstored.values()].sort((a, b) => a.stamp - b.stamp);
  }

  get waiting() {
    return this.requests.filter((request) => !request.refused);
  }

  get isDurable() {
    return this.#unstored.size === 0;
  }

  /** Resolves once everything that is waiting has been tried. */
  flush() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.#turn = this.#turn.catch(console.error).then(() => this.#sendAll());
    return this.#turn;
  }

  async #sendAll() {
    let trouble = null;
    for (const request of this.waiting) {
      try {
        const reply = await call(request.url, request.body, { method: request.method });
        if (this.#isLatest(request)) this.remove(request.key);
        this.dispatchEvent(new CustomEvent("sent", { detail: { request, reply } }));
      } catch (error) {
        if (error.isPassing) trouble = error.message;
        else this.#refuse(request, error.message);
        if (error.status === 0) break;
      }
    }
    this.trouble = trouble;
    this.#failures = trouble ? this.#failures + 1 : 0;
    if (trouble) this.#later(Math.min(MAX_WAIT_MS, 250 * 2 ** this.#failures));
    this.dispatchEvent(new Event("change"));
  }

  /** Stops trying a request that the server refused. It is kept and shown until the person deals with it. */
  #refuse({ fallback, ...request }, message) {
    if (!this.#isLatest(request)) return;
    this.#write({ ...request, refused: message });
    if (fallback) this.put(fallback);
  }

  #isLatest({ key, stamp }) {
    return (this.#unstored.get(key) ?? JSON.parse(localStorage.getItem(PREFIX + key)))?.stamp === stamp;
  }

  #write(request) {
    try {
      localStorage.setItem(PREFIX + request.key, JSON.stringify(request));
      this.#unstored.delete(request.key);
    } catch {
      localStorage.removeItem(PREFIX + request.key);
      this.#unstored.set(request.key, request);
    }
    this.dispatchEvent(new Event("change"));
  }

  #later(delay) {
    if (delay === 0) clearTimeout(this.#timer);
    else if (this.#timer) return;
    this.#timer = setTimeout(() => this.flush(), delay);
  }
}

export const outbox = new Outbox();

addEventListener("online", () => outbox.flush());
addEventListener("storage", () => outbox.dispatchEvent(new Event("change")));
addEventListener("beforeunload", (event) => outbox.isDurable || event.preventDefault());
