// The editor's state: the work, its undo history, and what the reviewer is looking at.
// "change" fires once after any run of changes. "edit" fires when the work has changed and should be saved.

import { isUndecided, withFix, withMark, workFrom } from "./work.js";

const MAX_UNDO = 200;
const NONE = [];

/** Calls `work` again only when one of its arguments is another object than last time. */
export function remembered(work) {
  let given = null;
  let result;
  return (...now) => {
    if (!given || now.some((value, index) => value !== given[index])) result = work(...now);
    given = now;
    return result;
  };
}

/** As `Map.groupBy`, which Safari has only from 17.4. */
export function grouped(items, keyOf) {
  const groups = new Map();
  items.forEach((item, index) => {
    const key = keyOf(item, index);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  });
  return groups;
}

/** The marks that pass the filter, label by label. A stored mark keeps its place when it is relabelled, so the order does not jump. */
function shownOf(marks, { label, tag, score }, revealed) {
  const passes = ({ value }) => (!label || value.label === label) && (!tag || value.tag === tag) && (value.score ?? 1) >= Number(score);
  const shown = revealed || !(label || tag || score) ? marks : marks.filter((mark) => mark.isAdded || mark.was || passes(mark));
  return [].concat(...grouped(shown, (mark) => ((!mark.isAdded && mark.was) || mark.value).label).values());
}

export class Store extends EventTarget {
  item = null;
  work = null;
  focus = null; // a mark's key
  selection = []; // the keys of several marks that are acted on together
  justDrawn = null; // the key of a mark whose handles are off, so that the next shape can start beside it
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
  follows = false;
  looking = false; // at the whole image, for what is not marked
  spotlight = 0; // counts the moves of the focus, each of which dims the rest for a moment
  predictions = null; // another author's marks, drawn over the image: {text, marks}
  predictionsBy = null;
  tip = "";
  findings = [];
  objects = new Map(); // a mark's key, to the STRAP details that the server will store for it
  past = [];
  future = [];
  #beforeDrag = null;
  #run = null;
  #queued = false;
  #shown = remembered(shownOf);
  #focused = remembered((marks, key) => marks?.find((mark) => mark.key === key) ?? null);
  #selected = remembered((marks, keys) => {
    const wanted = new Set(keys);
    return keys.length ? marks.filter((mark) => wanted.has(mark.key)) : NONE;
  });

  /** `criteria` are the project's. */
  constructor(criteria) {
    super();
    this.criteria = criteria;
  }

  open(item, work = item && workFrom(item)) {
    this.#beforeDrag = this.#run = null;
    const fresh = { past: [], future: [], objects: new Map(), revealed: false, hidden: false, tip: "", predictions: null };
    const idle = { sketch: null, evidenceFor: null, handle: null, selection: [], justDrawn: null, looking: false, spotlight: 0 };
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
    return this.#focused(this.work?.marks, this.focus);
  }

  /** The marks of the selection, if there is one. */
  get selected() {
    return this.#selected(this.visible, this.selection);
  }

  /** What an action applies to: the selection, or else the focused mark. */
  get chosen() {
    return this.selected.length ? this.selected : [this.focused].filter(Boolean);
  }

  /** Chooses these marks. One takes the focus, and several make a selection. */
  choose(marks) {
    const keys = marks.map(({ key }) => key);
    const several = keys.length > 1;
    this.set({ focus: several ? null : (keys[0] ?? null), selection: several ? keys : [], handle: null, justDrawn: null, looking: false });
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
    return this.#shown(this.work.marks, this.filter, this.revealed);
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
      this.past = [...this.past.slice(-MAX_UNDO), { ...this.#moment, work: this.#beforeDrag ?? this.work }];
    }
    this.#beforeDrag = null;
    this.#run = run;
    this.#edit({ work, future: [], tip: "" });
  }

  fix(fields, run = null) {
    if (this.isFree(this.focused)) this.commit(withFix(this.work, this.focus, fields), run && `${this.focus} ${run}`);
  }

  /** Whether the mark may be changed. If not, it says why. */
  isFree(mark) {
    if (mark.isLocked) this.set({ tip: "This mark is locked. Shift+L unlocks it." });
    return !mark.isLocked;
  }

  /** A shape that takes several clicks is saved as it grows. */
  setSketch(sketch) {
    this.#edit({ sketch, tip: "" });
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

  get #moment() {
    return { work: this.work, focus: this.focus, selection: this.selection };
  }

  #step(from, to) {
    if (!from.length || this.isDragging) return;
    to.push(this.#moment);
    this.#run = null;
    this.#edit({ ...from.pop(), handle: null });
  }

  #edit(changes) {
    this.set(changes);
    this.dispatchEvent(new Event("edit"));
  }
}
