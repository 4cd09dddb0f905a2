// The chosen tool and the label that it draws with. Both stay from mark to mark, from image to image and over a reload.
// Each kind of shape has a label of its own, so that a change of tool never gives a mark the label of another kind of thing.

import { WITNESS, newMark, withAdded, withFix } from "./work.js";

/** What each tool draws. */
const KINDS = {
  box: "box", extreme: "box", clickBox: "box", rotated: "rotated", polygon: "polygon", clickPolygon: "polygon",
  line: "line", point: "point", skeleton: "skeleton", region: "mask", brush: "mask", eraser: "mask",
};
const shapeOf = (kind) => (kind === "mask" ? "box" : kind);

export class Pen {
  isFresh = false; // the tool has been chosen and not yet used
  #labels;
  #waiting = null; // a label that was chosen before its tool

  /** `memory` is {read(), write(value)}, and `pick(choice)` asks for a label. */
  constructor({ store, names }, memory, pick) {
    Object.assign(this, { store, names, memory, pick });
    const { tool, labels = {} } = memory.read() ?? {};
    this.#labels = Object.fromEntries(Object.entries(labels).filter(([kind, label]) => !names.objection(label, shapeOf(kind))));
    for (const label of Object.values(this.#labels)) names.use(label);
    if (KINDS[tool]) store.set({ tool });
  }

  get label() {
    return this.#labels[KINDS[this.store.tool]] ?? null;
  }

  /** Whether the chosen tool draws objects that need a label. */
  get isLabelling() {
    const { store } = this;
    return store.tool !== "select" && store.evidenceFor === null && !store.drawsFaults && !this.#isWitness(shapeOf(KINDS[store.tool]));
  }

  take(tool) {
    const { store } = this;
    const tip = tool !== "select" && store.drawsFaults ? "Draw where the image fails. To mark objects instead, open the Marks tab." : "";
    store.set({ tool, hidden: false, looking: false, tip, ...(tool === "select" && { evidenceFor: null, justDrawn: null }) });
    this.isFresh = true;
    if (this.#waiting && KINDS[tool]) this.choose(this.#waiting);
    this.#remember();
  }

  /** Why the tool cannot draw this label, or "" if it can. */
  objection(label, kind = KINDS[this.store.tool]) {
    const lacksPoints = kind === "skeleton" && !this.names.about(label).skeleton;
    return lacksPoints ? `“${label}” has no skeleton. A lead can give it one under Labels.` : this.names.objection(label, shapeOf(kind));
  }

  /** Sets the label of the marks that are drawn from now on. */
  choose(label, kind = KINDS[this.store.tool]) {
    const { store } = this;
    if (!label) return;
    this.#waiting = kind ? null : label;
    const tip = this.objection(label, kind);
    if (!tip) this.names.use(label);
    if (!tip && kind) this.#labels = { ...this.#labels, [kind]: label };
    store.set({ tip: tip || (kind ? "" : `The next tool that you choose will draw “${label}”.`) });
    this.#remember();
  }

  /** Asks for the label to draw with. Resolves to it, or to null. */
  async ask(kind = KINDS[this.store.tool]) {
    const label = await this.pick({ suggested: this.#labels[kind] ?? Object.values(this.#labels).at(-1), isOffered: (one) => !this.objection(one, kind) });
    this.choose(label, kind);
    return label;
  }

  /** Adds a mark that `tool` drew. If the tool has no label yet, it asks for one. */
  async add(fields, tool = this.store.tool) {
    const { store, names } = this;
    const kind = KINDS[tool];
    const isEvidence = store.evidenceFor !== null || store.drawsFaults;
    const isNamed = this.#isWitness(fields.shape);
    // In a map each witness has a key of its own.
    const kept = isEvidence || store.item.question ? null : this.#labels[kind];
    const label = store.evidenceFor || (isNamed ? WITNESS : (fields.label ?? kept ?? null));
    if (isNamed) names.use(WITNESS);
    const mark = newMark({ ...fields, label, extra: isEvidence || fields.shape === "note" ? {} : names.extraFor(label, {}) }, isEvidence);
    const image = isEvidence ? { ...store.work.image, decision: null } : store.work.image;
    const run = `${mark.key} label`; // the shape and its label are one step to undo
    this.isFresh = false;
    store.set({ sketch: null });
    store.commit({ ...withAdded(store.work, [mark]), image }, run);
    store.choose([mark]);
    store.set({ justDrawn: mark.key, evidenceFor: null, hidden: false });
    if (isEvidence && kind !== "mask") this.take("select");
    if (label || isEvidence) return;
    const given = await this.ask(kind ?? fields.shape);
    if (given && store.markWith(mark.key)) store.commit(withFix(store.work, mark.key, { label: given, extra: names.extraFor(given, {}) }), run);
  }

  /** Only in a map does a witness's label matter. */
  #isWitness(shape) {
    const witness = this.store.item.question?.witness;
    return witness?.shape === shape && !witness.form.endsWith("map");
  }

  #remember() {
    this.memory.write({ tool: this.store.tool, labels: this.#labels });
  }
}
