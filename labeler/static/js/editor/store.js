// The editor's state: the work, its undo history, and what the reviewer is looking at.
// "change" fires once after any run of changes. "edit" fires when the work has changed and should be saved.

import { isUndecided, withFix, withMark, workFrom } from "./work.js";

const MAX_UNDO = 200;

export class Store extends EventTarget {
  item = null;
  work = null;
  focus = null; // a mark's key
  handle = null; // the focused mark's chosen corner or vertex
  tool = "select";
  sketch = null; // the shape being drawn
  pointer = null;
  brush = 14; // its radius on screen
  evidenceFor = null; // while set, new shapes are evidence against the image, with this label
  chosenTab = null;
  filter = { label: "", tag: "", score: "" };
  revealed = false; // the filter is suspended for this item
  hidden = false;
  follows = localStorage.getItem("truemark:follows") === "true";
  tip = "";
  findings = [];
  objects = new Map(); // a mark's key, to the STRAP details that the server will store for it
  past = [];
  future = [];
  #beforeDrag = null;
  #run = null;
  #queued = false;

  /** `criteria` are the project's. */
  constructor(criteria) {
    super();
    this.criteria = criteria;
  }

  open(item, work = item && workFrom(item)) {
    this.#beforeDrag = this.#run = null;
    const fresh = { past: [], future: [], objects: new Map(), revealed: false, hidden: false, tip: "" };
    const idle = { tool: "select", sketch: null, evidenceFor: null, handle: null };
    this.set({ item, work, findings: item?.findings ?? [], ...fresh, ...idle });
    this.focus = item && (this.visible.find(isUndecided)?.key ?? null);
  }

  set(changes) {
    Object.assign(this, changes);
    if (this.#queued) return;
    this.#queued = true;
    queueMicrotask(() => {
      this.#queued = false;
      this.dispatchEvent(new Event("change"));
    });
  }

  get focused() {
    return this.markWith(this.focus);
  }

  markWith(key) {
    return this.work?.marks.find((mark) => mark.key === key) ?? null;
  }

  /** The judge's verdict on the image that the keys act on: a rejection, if there is one. */
  get advice() {
    const all = this.item.image.advice.filter(({ subject }) => subject === "image");
    return all.find(({ decision }) => decision === "reject") ?? all[0];
  }

  /** Whether the picture is what is being reviewed, as a generated one is. */
  get isAboutImage() {
    return !this.item.marks.length && !this.item.question && Boolean(this.criteria.length || this.advice || this.item.image.verdict?.evidence.length);
  }

  get drawsFaults() {
    return this.isAboutImage && this.tab === "image";
  }

  get tabs() {
    return ["marks", ...(this.work.scene ? ["object", "scene"] : []), "image", "guide"];
  }

  get tab() {
    if (this.tabs.includes(this.chosenTab)) return this.chosenTab;
    return this.isAboutImage ? "image" : "marks";
  }

  get isDragging() {
    return this.#beforeDrag !== null;
  }

  get visible() {
    const { label, tag, score } = this.filter;
    const passes = ({ value }) =>
      (!label || value.label === label) && (!tag || value.tag === tag) && (value.score ?? 1) >= Number(score);
    return this.work.marks.filter((mark) => this.revealed || mark.isAdded || mark.was || passes(mark));
  }

  detailsOf({ key, value, edits }) {
    const details = this.objects.get(key) ?? value.strap;
    return details && { ...details, ...edits };
  }

  /** The focused object's anchor, while its panel is open. */
  get anchor() {
    return this.tab === "object" && this.focused ? this.detailsOf(this.focused)?.location.anchor_point : null;
  }

  /** Shows a drag in progress. `commit` ends it, and `cancelDrag` takes it back. */
  preview(work) {
    this.#beforeDrag ??= this.work;
    this.set({ work });
  }

  cancelDrag() {
    if (this.isDragging) this.set({ work: this.#beforeDrag });
    this.#beforeDrag = null;
  }

  /** Commits in a row with the same `run`, such as typing or nudging, are one step to undo. */
  commit(work, run = null) {
    if (run === null || run !== this.#run) {
      this.past = [...this.past.slice(-MAX_UNDO), { work: this.#beforeDrag ?? this.work, focus: this.focus }];
    }
    this.#beforeDrag = null;
    this.#run = run;
    this.#edit({ work, future: [], tip: "" });
  }

  fix(fields, run = null) {
    this.commit(withFix(this.work, this.focus, fields), run && `${this.focus} ${run}`);
  }

  judge(key, verdict, run = null) {
    this.commit(withMark(this.work, key, () => ({ verdict, isCertified: false })), run && `${key} ${run}`);
  }

  answer(answer, run = null) {
    this.commit({ ...this.work, answer }, run);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  #step(from, to) {
    if (!from.length || this.isDragging) return;
    to.push({ work: this.work, focus: this.focus });
    this.#run = null;
    this.#edit({ ...from.pop(), handle: null });
  }

  #edit(changes) {
    this.set(changes);
    this.dispatchEvent(new Event("edit"));
  }
}
