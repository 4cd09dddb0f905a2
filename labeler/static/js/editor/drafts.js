// Saves the work as it changes, and offers any other unsubmitted work on the same image.

import { call } from "../api.js";
import { button, html } from "../dom.js";
import { outbox } from "../outbox.js";
import { changesOf, replayed, settled } from "./changes.js";
import { toSubmission, workFrom } from "./work.js";

const SAVE_AFTER_MS = 400;
const CHECK_AFTER_MS = 200;
const MAX_CONFLICTS_SHOWN = 3;

// crypto.randomUUID needs HTTPS, which a team's own server may not have.
const uuid = () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16));

export class Drafts {
  id = null;
  others = [];
  #base = null; // the work as the item came
  #revision = 0;
  #continues = null;
  #checking = 0;

  constructor({ store, config, signal }) {
    Object.assign(this, { store, config });
    store.addEventListener("edit", () => this.#save(), { signal });
    outbox.addEventListener("sent", ({ detail }) => this.#hear(detail), { signal });
  }

  /** Opens an item, with the person's latest draft of it. */
  open(item) {
    this.others = item.drafts;
    this.#start(item, item.drafts[0]);
  }

  /** The drafts of the present item, with the work in hand first. */
  leave() {
    const { item, work } = this.store;
    const own = { id: this.id, revision: this.#revision, version: item.image.version, saved: Date.now(), work: this.#saved(work) };
    return this.#revision ? [own, ...this.others] : this.others;
  }

  /** What every request about the item carries, so that any page can say what it is and link to it. */
  about() {
    const { lease, image } = this.store.item;
    return { lease, name: image.name, page: `${this.config.gallery}${image.id}/` };
  }

  request(work) {
    const body = { revision: ++this.#revision, work: this.#saved(work), continues: this.#continues };
    return { ...this.about(), key: `draft-${this.id}`, method: "PUT", url: this.#url(this.id), body };
  }

  banners() {
    return [this.#conflicts(), this.#otherDrafts()];
  }

  #otherDrafts() {
    return this.others.map((draft) => {
      const when = new Date(draft.saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      const text = `You also edited this image in another tab (${when}). Both versions are kept.`;
      const load = button("Switch to it", () => this.#switchTo(draft));
      return html("div", { class: "notice warning row" }, html("span", { class: "grow" }, text), load, button("Discard it", () => this.#discard(draft)));
    });
  }

  #start(item, draft) {
    this.id = uuid();
    this.#revision = 0;
    this.#continues = draft ? { id: draft.id, revision: draft.revision } : null;
    this.others = this.others.filter((other) => other !== draft);
    this.#base = workFrom(item);
    const isStale = draft?.version !== item.image.version;
    this.store.open(item, draft ? replayed(item, this.#base, draft.work, { isStale }) : this.#base);
    if (!draft) return;
    if (draft.work.sketch) this.store.set({ sketch: draft.work.sketch, tool: draft.work.sketch.tool });
    for (const { key, refused, page } of outbox.requests) if (refused && page === this.about().page) outbox.remove(key);
    this.#save();
    this.store.set({ tip: `Your unsubmitted work on this image is back${isStale ? ", beside what has been reviewed since" : ""}.` });
  }

  #saved(work) {
    const { sketch } = this.store;
    return { ...changesOf(this.#base, work), sketch: sketch?.clicks ? sketch : null };
  }

  #conflicts() {
    const { store } = this;
    const { conflicts } = store.work;
    const row = (text, some, all = "") => {
      const end = (takesOwn) => () => store.commit(settled(store.item, store.work, some, takesOwn));
      return html("div", { class: "notice warning row" }, html("span", { class: "grow" }, text), button(`Keep ${all}theirs`, end(false)), button(`Use ${all}mine`, end(true)));
    };
    return [
      conflicts.slice(0, MAX_CONFLICTS_SHOWN).map((conflict) => row(conflict.text, [conflict])),
      conflicts.length > 1 && row(`${conflicts.length} of your changes clash with theirs. The rest are kept.`, conflicts, "all "),
    ];
  }

  /** Loads another tab's draft, and offers the work in hand in its place. */
  #switchTo(draft) {
    this.others = this.leave();
    this.#start(this.store.item, draft);
  }

  #discard(draft) {
    this.others = this.others.filter((other) => other !== draft);
    outbox.put({ ...this.about(), key: `draft-${draft.id}`, method: "DELETE", url: this.#url(draft.id) });
    this.store.set({});
  }

  #save() {
    const { work, item } = this.store;
    outbox.put(this.request(work), SAVE_AFTER_MS);
    clearTimeout(this.#checking);
    if (work.scene) this.#checking = setTimeout(() => this.#check(item, work), CHECK_AFTER_MS);
  }

  /** Asks the server, which alone has STRAP's rules, for the findings that are left. */
  async #check(item, work) {
    if (this.store.work !== work) return;
    try {
      const { findings, objects } = await call(`${this.config.leases}${item.lease}/check/`, toSubmission(work, { withCertified: true }));
      if (this.store.work !== work) return;
      this.store.set({ findings, objects: new Map(Object.entries(objects)) });
    } catch (error) {
      if (!error.isPassing && this.store.work === work) this.store.set({ tip: error.message });
    }
  }

  #hear({ request, reply }) {
    if (request.key !== `draft-${this.id}` || !reply || !(reply.others.length || this.others.length)) return;
    const isDiscarded = ({ id }) => outbox.requests.some(({ key, method }) => key === `draft-${id}` && method === "DELETE");
    this.others = reply.others.filter((other) => !isDiscarded(other));
    this.store.set({});
  }

  #url(id) {
    return `${this.config.leases}${this.store.item.lease}/drafts/${id}/`;
  }
}
