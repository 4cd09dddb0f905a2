// Keeps the next items leased and their pictures decoded, so that moving on needs no request.

import { call } from "../api.js";
import { outbox } from "../outbox.js";
import { loadPicture } from "./viewport.js";

const AHEAD = 3;

/** The item with its picture decoded, once the editor has all else that it needs for it. */
export async function readied(item, editor) {
  const [picture] = await Promise.all([loadPicture(item.image.preview).catch(() => null), editor.prepare(item)]);
  return { ...item, picture };
}

export class Feed {
  ready = [];
  #turn = Promise.resolve();
  #handed = new Set(); // leases that this page has had and may not have submitted yet

  constructor(editor, onReady) {
    Object.assign(this, { editor, url: editor.config.next, queue: editor.config.queue, onReady });
  }

  hold(item) {
    this.#handed.add(item.lease);
  }

  letGo(item) {
    this.#handed.delete(item.lease);
    this.ready = this.ready.filter((other) => other !== item);
  }

  /** Resolves once enough items are ready or the queue has no more. */
  fill() {
    this.#turn = this.#turn.catch(() => {}).then(() => this.#fill());
    return this.#turn;
  }

  async #fill() {
    while (this.ready.length < AHEAD) {
      // A lease whose submission is still in the outbox would otherwise be handed back to us.
      const unsent = outbox.waiting.filter((request) => request.ends).map((request) => request.lease);
      const item = await call(this.url, { queue: this.queue, holding: [...this.#handed, ...unsent] });
      if (!item) return;
      this.hold(item);
      const whole = await readied(item, this.editor);
      this.ready.push(whole);
      this.onReady();
    }
  }
}
