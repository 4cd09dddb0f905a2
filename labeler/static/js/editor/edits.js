// What a reviewer does to marks, whether by key, by button or with a tool.

import { bounds, edges, fewestPoints, handles, isPath, movedBy, withHandleAt, withVertices } from "./shapes.js";
import { holds, midpoint, touches } from "./shapes/plane.js";
import { KNOB, turnedBy } from "./shapes/rotated.js";
import { FIRST_KEYPOINT, STATES, withState } from "./shapes/skeleton.js";
import { isRejected, isUndecided, nameOf, verdict, withAdvice, withFixes, withMarks } from "./work.js";

const PAN_STEP = 40;
const keysOf = (marks) => marks.map(({ key }) => key);
const isText = (mark) => mark.value.shape === "note" || mark.isEvidence;

export class Edits {
  #lastJudged = null;
  #pile = null; // the overlapping marks that are being cycled through

  /** `questions` is {text(question, value, required), label(choice)}. */
  constructor({ store, viewport, names, pen }, questions) {
    Object.assign(this, { store, viewport, names, pen, questions });
  }

  focusOn(mark) {
    this.store.choose(mark ? [mark] : []);
    this.store.set({ spotlight: this.store.spotlight + 1 });
    this.look();
  }

  /** Brings the focused mark into view, zooming to it if the reviewer asked for that. */
  look() {
    const { focused, follows } = this.store;
    const box = focused && bounds(focused.value);
    if (follows) box ? this.viewport.zoomTo(box) : this.viewport.fit();
    else if (box) this.viewport.reveal(box);
  }

  /** Shows all of the image with what is marked tinted, so that what is not marked stands out. */
  lookAtWhole(tip = "") {
    this.store.choose([]);
    this.store.set({ looking: true, hidden: false, tip });
    this.viewport.fit();
  }

  step(by) {
    const { visible, focused } = this.store;
    const at = visible.indexOf(focused);
    this.focusOn(at < 0 ? visible.at(Math.min(by, 0)) : visible.at((at + by) % visible.length));
  }

  /** Steps through the marks that overlap the focused one. */
  cycle() {
    const { store } = this;
    const box = store.focused && bounds(store.focused.value);
    if (!box) return;
    if (!this.#pile?.includes(store.focus)) this.#pile = keysOf(store.visible.filter(({ value }) => bounds(value) && touches(bounds(value), box)));
    const pile = this.#pile.map((key) => store.markWith(key)).filter(Boolean);
    const place = (pile.indexOf(store.focused) + 1) % pile.length;
    this.focusOn(pile[place]);
    store.set({ tip: pile.length > 1 ? `${place + 1} of ${pile.length} marks that overlap here.` : "No other mark overlaps this one." });
  }

  /** Adds a mark to the selection, or takes it out. */
  toggle(mark) {
    const { chosen } = this.store;
    this.store.choose(chosen.includes(mark) ? chosen.filter((other) => other !== mark) : [...chosen, mark]);
  }

  /** Selects the marks that lie wholly inside a box, beside any that are selected already. */
  selectWithin(box) {
    const { visible, selected } = this.store;
    const inside = visible.filter(({ value, isLocked }) => !isLocked && bounds(value) && holds(box, bounds(value)));
    this.store.choose([...new Set([...selected, ...inside])]);
  }

  /** Gives the chosen marks their verdict and moves on to the next undecided one. */
  decide(decision, reason = "", marks = this.store.chosen) {
    const { store } = this;
    const judged = marks.filter((mark) => !mark.isEvidence);
    if (!judged.length) return;
    const at = store.visible.indexOf(judged.at(-1));
    store.commit(withMarks(store.work, keysOf(judged), (mark) => ({ verdict: verdict(decision, reason, mark.verdict?.comment), isCertified: false })));
    this.#lastJudged = judged.at(-1).key;
    const next = store.visible.find((mark, place) => place > at && isUndecided(mark)) ?? store.visible.find(isUndecided);
    if (next) this.focusOn(next);
    else if (judged.some(isUndecided)) this.lookAtWhole("Every mark shown is decided. Look for any that are missing, then press Enter.");
    else store.choose([]);
  }

  /** Comments on the focused mark's verdict, or else on the last one given, since deciding moves the focus on. */
  async comment() {
    const { store } = this;
    const mark = store.focused?.verdict ? store.focused : store.markWith(this.#lastJudged);
    if (!mark?.verdict) return store.set({ tip: "Accept or reject a mark first, then comment on it." });
    const about = `Comment on the ${isRejected(mark) ? "rejected" : "accepted"} ${nameOf(mark)}`;
    const comment = await this.questions.text(about, mark.verdict.comment);
    if (comment !== null) store.judge(mark.key, { ...mark.verdict, comment });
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
    const label = await this.questions.text("A note about the whole image", "", true);
    if (label) await this.pen.add({ shape: "note", label }, "note");
  }

  /** Relabels the chosen marks. The label of one that was just drawn is also the next one's. With none, it is only that. */
  async askLabel() {
    const { store, names, pen } = this;
    const { chosen, focused } = store;
    if (!chosen.length) return pen.ask();
    if (focused && !store.isFree(focused)) return;
    if (focused && isText(focused)) {
      const label = await this.questions.text("Text", focused.value.label ?? "", true);
      return label && store.fix({ label });
    }
    const isOffered = (label) => chosen.every((mark) => isText(mark) || !names.objection(label, mark.value.shape));
    const label = await this.questions.label({ suggested: chosen[0].value.label, isOffered });
    if (label && pen.isLabelling && focused?.key === store.justDrawn) pen.choose(label);
    this.relabel(label);
  }

  /** Relabels the chosen marks. With a drawing tool, it sets the label of the next mark instead. */
  takeLabel(label) {
    const { store, pen } = this;
    const isForNext = pen.isLabelling && !store.selected.length;
    if (isForNext || !store.chosen.length) pen.choose(label);
    if (!isForNext || (store.focused?.key === store.justDrawn && !store.focused?.value.label)) this.relabel(label);
  }

  relabel(label) {
    const { store, names } = this;
    const marks = this.#free().filter((mark) => mark === store.focused || !isText(mark));
    if (!label || !marks.length) return;
    const tip = marks.map((mark) => !isText(mark) && names.objection(label, mark.value.shape)).find(Boolean);
    if (tip) return store.set({ tip });
    names.use(label);
    store.commit(withFixes(store.work, keysOf(marks), ({ value }) => ({ label, extra: names.extraFor(label, value) })));
  }

  /** Sets an extra field on the chosen marks, or with `undefined` removes it. */
  setExtra(name, held, run = null) {
    const { store } = this;
    const marks = this.#free();
    const extraOf = ({ value }) => Object.fromEntries(Object.entries({ ...value.extra, [name]: held }).filter(([, one]) => one !== undefined));
    if (marks.length) store.commit(withFixes(store.work, keysOf(marks), (mark) => ({ extra: extraOf(mark) })), run && `${keysOf(marks)} ${run}`);
  }

  /** Locks or unlocks the chosen marks. A locked one cannot be changed, and the pointer passes through it. */
  lock() {
    const { store } = this;
    const isLocked = !store.chosen.every((mark) => mark.isLocked);
    if (!store.chosen.length) return;
    store.commit(withMarks(store.work, keysOf(store.chosen), () => ({ isLocked })));
    store.set({ handle: null, tip: isLocked ? "Locked. To unlock it, choose it in the list and press Shift+L." : "" });
  }

  /** Removes the chosen vertex, or else the chosen marks. A stored mark is never removed, only rejected. */
  remove() {
    const { store } = this;
    const { focused, handle } = store;
    if (store.sketch?.clicks) return this.takeBackClick();
    if (handle !== null && isPath(focused.value)) {
      const { shape, points } = focused.value;
      if (points.length <= fewestPoints[shape]) return store.set({ tip: `A ${shape} needs at least ${fewestPoints[shape]} points.` });
      store.fix(withVertices(focused.value, points.toSpliced(handle, 1)));
      return store.set({ handle: null });
    }
    if (this.#keypoint !== null) return this.setState(this.#keypoint, "absent");
    const marks = this.#free();
    // One with details may be referred to by other objects, and rejecting it is what repairs those.
    const gone = new Set(marks.filter((mark) => mark.isAdded && !mark.edits));
    if (!gone.size) return this.decide("reject", "", marks);
    const rest = { ...store.work, marks: store.work.marks.filter((mark) => !gone.has(mark)) };
    store.commit(withMarks(rest, keysOf(marks), (mark) => ({ verdict: verdict("reject", "", mark.verdict?.comment), isCertified: false })));
    store.choose([]);
  }

  takeBackClick() {
    const { sketch } = this.store;
    this.store.setSketch(sketch.clicks.length > 1 ? { ...sketch, clicks: sketch.clicks.slice(0, -1) } : null);
  }

  stepHandle(by) {
    const { focused, handle } = this.store;
    const count = focused && focused.value.shape !== "point" ? handles(focused.value, this.viewport.image).length : 0;
    // On a skeleton the keypoints matter more than the box, so they come first.
    const first = focused?.value.keypoints ? FIRST_KEYPOINT : 0;
    const next = (handle === null ? (by > 0 ? -1 : count) : (handle - first + count) % count) + by;
    this.store.set({ handle: next >= 0 && next < count ? (next + first) % count : null, justDrawn: null });
  }

  addVertex() {
    const { focused, handle } = this.store;
    if (!focused || !isPath(focused.value) || !this.store.isFree(focused)) return;
    const all = edges(focused.value);
    const after = Math.min(handle ?? 0, all.length - 1);
    this.store.fix({ points: focused.value.points.toSpliced(after + 1, 0, midpoint(...all[after])) });
    this.store.set({ handle: after + 1 });
  }

  setState(place, state) {
    this.store.fix(withState(this.store.focused.value, place, state));
    this.store.set({ handle: FIRST_KEYPOINT + place, justDrawn: null });
  }

  /** Makes the chosen keypoint hidden, then absent, then visible. */
  stepState() {
    const place = this.#keypoint;
    if (place === null) return this.store.set({ tip: "Choose a keypoint first, with a click or with the full stop." });
    this.setState(place, STATES[(STATES.indexOf(this.store.focused.value.keypoints[place].state) + 1) % STATES.length]);
  }

  /** Moves the chosen marks, or one's chosen handle, by image pixels. With no mark in focus, pans. */
  nudge([dx, dy], resize) {
    const { store } = this;
    const { image } = this.viewport;
    if (!store.chosen.some(({ value }) => bounds(value))) return this.viewport.panBy(-Math.sign(dx) * PAN_STEP, -Math.sign(dy) * PAN_STEP);
    const shift = [dx / image.width, dy / image.height];
    const value = store.focused?.value;
    const handle = resize && value && !isPath(value) && value.shape !== "point" ? 2 : store.handle;
    if (handle === null) {
      const marks = this.#free().filter((mark) => bounds(mark.value));
      return marks.length && store.commit(this.moved(marks, shift), `${keysOf(marks)} nudge`);
    }
    if (value.shape === "rotated" && handle === KNOB) return store.fix(turnedBy(value, ((dx + dy) * Math.PI) / 180, image), "nudge");
    const to = handles(value, image)[handle]?.map((number, axis) => number + shift[axis]);
    if (to) store.fix(withHandleAt(value, handle, to, image), "nudge");
  }

  /** The work, with these marks moved together from where they are given to be. */
  moved(marks, shift) {
    const fields = movedBy(marks.map(({ value }) => value), shift, this.viewport.image);
    const byKey = new Map(marks.map(({ key }, place) => [key, fields[place]]));
    return withFixes(this.store.work, keysOf(marks), ({ key }) => byKey.get(key));
  }

  get #keypoint() {
    const { focused, handle } = this.store;
    return focused?.value.keypoints && handle >= FIRST_KEYPOINT ? handle - FIRST_KEYPOINT : null;
  }

  #free() {
    return this.store.chosen.filter((mark) => this.store.isFree(mark));
  }
}
