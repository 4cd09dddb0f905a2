// The project's labels and tags, and the colours that go with them.

const EVIDENCE = "#ff7a70";

export class Names {
  constructor({ labels, tags, palette }) {
    this.labels = new Map(labels);
    this.tags = new Map(tags);
    this.palette = palette;
  }

  /** Takes in names that have appeared since the page was loaded. */
  learn(marks) {
    for (const { shape, label, tag, color, paint } of marks) {
      if (tag && !color && !this.tags.has(tag)) this.tags.set(tag, paint);
      if (label && shape !== "note" && !this.labels.has(label)) this.labels.set(label, tag || color ? this.#next(this.labels) : paint);
    }
  }

  use(label) {
    if (!this.labels.has(label)) this.labels.set(label, this.#next(this.labels));
  }

  onDigit(digit) {
    return [...this.labels.keys()][digit - 1];
  }

  paintOf({ value, was = value, paint, isEvidence }) {
    if (isEvidence) return EVIDENCE;
    if (paint && ["color", "tag", "label"].every((name) => value[name] === was[name])) return paint;
    // fx allows any text as a colour, so only this form is used as it is.
    if (/^#[0-9a-f]{6}$/i.test(value.color)) return value.color;
    if (value.tag) return this.tags.get(value.tag) ?? this.#next(this.tags);
    return this.labels.get(value.label) ?? this.palette[0];
  }

  #next(known) {
    return this.palette[1 + (known.size % (this.palette.length - 1))];
  }
}
