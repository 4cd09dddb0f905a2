// What a reviewer does to marks, whether by key, by button or with a tool.

import { ask, pickLabel } from "./dialogs.js";
import { bounds, edges, fewestPoints, handles, midpoint, movedBy, withHandleAt } from "./shapes.js";
import { WITNESS, isRejected, isUndecided, nameOf, newMark, verdict, withAdvice } from "./work.js";

const PAN_STEP = 40;

export class Edits {
  #lastLabel = null;
  #lastJudged = null;

  constructor({ store, viewport, names, parts }) {
    Object.assign(this, { store, viewport, names, parts });
  }

  focusOn(mark) {
    this.store.set({ focus: mark?.key ?? null, handle: null });
    this.look();
  }

  /** Brings the focused mark into view, zooming to it if the reviewer asked for that. */
  look() {
    const { focused, follows } = this.store;
    const box = focused && bounds(focused.value);
    if (follows) box ? this.viewport.zoomTo(box) : this.viewport.fit();
    else if (box) this.viewport.reveal(box);
  }

  step(by) {
    const { visible, focused } = this.store;
    const at = visible.indexOf(focused);
    this.focusOn(at < 0 ? visible.at(Math.min(by, 0)) : visible.at((at + by) % visible.length));
  }

  /** Gives the focused mark its verdict and moves on to the next undecided one. */
  decide(decision, reason = "") {
    const { store } = this;
    const { focused, visible } = store;
    if (!focused || focused.isEvidence) return;
    const at = visible.indexOf(focused);
    store.judge(focused.key, verdict(decision, reason, focused.verdict?.comment));
    this.#lastJudged = focused.key;
    const next = [...visible.slice(at + 1), ...visible.slice(0, Math.max(0, at))].find(isUndecided);
    this.focusOn(next);
    if (!next) store.set({ tip: "Every mark shown is decided. Draw any that are missing, then press Enter." });
  }

  /** The focus has moved on by the time someone wants to explain a rejection, so this looks back. */
  async comment() {
    const { store } = this;
    const mark = store.focused?.verdict ? store.focused : store.markWith(this.#lastJudged);
    if (!mark?.verdict) return store.set({ tip: "Accept or reject a mark first, then comment on it." });
    const about = `Comment on the ${isRejected(mark) ? "rejected" : "accepted"} ${nameOf(mark)}`;
    const comment = await ask(this.parts.ask, about, mark.verdict.comment);
    if (comment !== null) store.judge(mark.key, { ...mark.verdict, comment });
  }

  async add(fields) {
    const { store } = this;
    const isEvidence = store.evidenceFor !== null || store.drawsFaults;
    // Only in a map does a witness's label matter.
    const { witness } = store.item.question ?? {};
    const isNamed = witness?.shape === fields.shape && !witness.form.endsWith("map");
    if (isNamed) this.names.use(WITNESS);
    const mark = newMark({ ...fields, ...(isNamed && { label: WITNESS }), ...(store.evidenceFor && { label: store.evidenceFor }) }, isEvidence);
    const image = isEvidence ? { ...store.work.image, decision: null } : store.work.image;
    store.commit({ ...store.work, marks: [...store.work.marks, mark], image }, `${mark.key} label`);
    store.set({ focus: mark.key, handle: null, tool: "select", sketch: null, evidenceFor: null, hidden: false });
    if (!isEvidence && !isNamed && mark.value.shape !== "note") await this.askLabel("label");
  }

  /** Makes a judge's verdict on the image the reviewer's own. Returns whether there is one. */
  adopt(advice) {
    const { store } = this;
    if (!advice) store.set({ tip: "No judge has given a verdict on this image." });
    else if (!store.work.isAdopted) store.commit(withAdvice(store.work, advice));
    return Boolean(advice);
  }

  correct(advice) {
    const { store } = this;
    const known = store.work.marks.length;
    if (!this.adopt(advice)) return;
    if (store.tab !== "image") store.set({ chosenTab: "image" });
    this.focusOn(store.work.marks.slice(known).find((mark) => bounds(mark.value)));
  }

  async addNote() {
    const label = await ask(this.parts.ask, "A note about the whole image", "", true);
    if (label) this.add({ shape: "note", label });
  }

  async askLabel(run = null) {
    const { focused } = this.store;
    if (!focused) return;
    const isText = focused.value.shape === "note" || focused.isEvidence;
    const label = isText
      ? await ask(this.parts.ask, "Text", focused.value.label ?? "", true)
      : await pickLabel(this.parts.picker, this.names, focused.value.label ?? this.#lastLabel);
    if (label && isText) this.store.fix({ label });
    else this.relabel(label, run);
  }

  relabel(label, run = null) {
    if (!label || !this.store.focused) return;
    this.#lastLabel = label;
    this.names.use(label);
    this.store.fix({ label }, run);
  }

  /** Removes the chosen vertex, or else the mark. A stored mark is never removed, only rejected. */
  remove() {
    const { store } = this;
    const { focused, handle, sketch } = store;
    if (sketch?.points) return store.set({ sketch: sketch.points.length > 1 ? { ...sketch, points: sketch.points.slice(0, -1) } : null });
    if (!focused) return;
    const { shape, points } = focused.value;
    if (handle !== null && points.length > 1) {
      if (points.length <= fewestPoints[shape]) return store.set({ tip: `A ${shape} needs at least ${fewestPoints[shape]} points.` });
      store.fix({ points: points.toSpliced(handle, 1) });
      store.set({ handle: null });
    } else if (focused.isAdded && !focused.edits) {
      // One with details may be referred to by other objects, and rejecting it is what repairs those.
      store.commit({ ...store.work, marks: store.work.marks.filter((mark) => mark !== focused) });
      store.set({ focus: null, handle: null });
    } else this.decide("reject");
  }

  stepHandle(by) {
    const { focused, handle } = this.store;
    const count = focused && focused.value.shape !== "point" ? handles(focused.value).length : 0;
    const next = (handle ?? (by > 0 ? -1 : count)) + by;
    this.store.set({ handle: next >= 0 && next < count ? next : null });
  }

  addVertex() {
    const { focused, handle } = this.store;
    if (!["line", "polygon"].includes(focused?.value.shape)) return;
    const all = edges(focused.value);
    const after = Math.min(handle ?? 0, all.length - 1);
    this.store.fix({ points: focused.value.points.toSpliced(after + 1, 0, midpoint(...all[after])) });
    this.store.set({ handle: after + 1 });
  }

  /** Moves the mark or its chosen handle by image pixels. With no mark in focus, pans. */
  nudge([dx, dy], resize) {
    const { focused, item } = this.store;
    if (!focused || !bounds(focused.value)) return this.viewport.panBy(-Math.sign(dx) * PAN_STEP, -Math.sign(dy) * PAN_STEP);
    const { value } = focused;
    const shift = [dx / item.image.width, dy / item.image.height];
    const handle = resize && value.box ? 2 : this.store.handle;
    const to = handle !== null && handles(value)[handle].map((number, axis) => number + shift[axis]);
    this.store.fix(to ? withHandleAt(value, handle, to) : movedBy(value, shift), "nudge");
  }
}
