// The project's labels and tags, the colours that go with them, and what the label schema says of each label.

import { same } from "./work.js";

const EVIDENCE = "#ff7a70";
const MAX_OPTIONS = 9;
const UNDEFINED = { description: "", shapes: [], attributes: [], skeleton: null, examples: [] };

/** As `Attribute.allows` on the server. */
function allows({ type, options, min, max }, held) {
  if (type === "number") return typeof held === "number" && held >= (min ?? -Infinity) && held <= (max ?? Infinity);
  return type === "choice" ? options.includes(held) : typeof held === (type === "text" ? "string" : "boolean");
}

export class Names {
  constructor({ labels, tags, palette, label_schema: schema }) {
    this.labels = new Map(labels);
    this.tags = new Map(tags);
    this.palette = palette;
    this.schema = new Map(Object.entries(schema?.labels ?? {}).map(([label, about]) => [label, { ...UNDEFINED, ...about }]));
    this.isClosed = Boolean(schema?.is_closed);
  }

  /** Takes in names that have appeared since the page was loaded. */
  learn(marks) {
    for (const { shape, label, tag, color, paint } of marks) {
      if (tag && !color && !this.tags.has(tag)) this.tags.set(tag, paint);
      if (label && shape !== "note" && !this.labels.has(label)) this.labels.set(label, tag || color || !paint ? this.#next(this.labels) : paint);
    }
  }

  use(label) {
    if (!this.labels.has(label)) this.labels.set(label, this.#next(this.labels));
  }

  onDigit(digit) {
    return [...this.labels.keys()][digit - 1];
  }

  about(label) {
    return this.schema.get(label) ?? UNDEFINED;
  }

  /** Why a mark of this shape cannot have the label, or "" if it can. */
  objection(label, shape) {
    const { shapes } = this.about(label);
    if (this.isClosed && !this.schema.has(label)) return `“${label}” is not in this project's list of labels.`;
    return shape && shapes.length && !shapes.includes(shape) ? `“${label}” is drawn as a ${shapes.join(" or ").replace("rotated", "rotated box")}.` : "";
  }

  /**
   * Why the server would refuse to accept this mark, or "". It may keep whatever a stored mark came with, which is
   * `stored`, but it needs its required attributes.
   */
  refusal({ label, shape, extra }, stored) {
    if (!label || shape === "note") return "";
    const objection = stored?.label !== label ? this.objection(label, shape) : stored.shape !== shape && this.about(label).shapes.length && this.objection(label, shape);
    if (objection) return objection;
    for (const attribute of this.about(label).attributes) {
      const { name, title = name, required } = attribute;
      const held = extra[name] ?? "";
      if (held === "" && required) return `This ${label} needs its “${title}”.`;
      if (held !== "" && !allows(attribute, held) && !same(held, stored?.extra[name])) return `This ${label} needs another value for “${title}”.`;
    }
    return "";
  }

  /** A mark's extra fields once it has this label: its own, over the defaults, less the attributes that no longer fit. */
  extraFor(label, { label: old, extra = {} }) {
    const { attributes } = this.about(label);
    const isDropped = (name) => {
      const own = attributes.find((one) => one.name === name);
      return own ? label !== old && !allows(own, extra[name]) : this.about(old).attributes.some((one) => one.name === name);
    };
    const defaults = attributes.filter((one) => one.default != null).map((one) => [one.name, one.default]);
    return Object.fromEntries([...defaults, ...Object.entries(extra).filter(([name]) => !isDropped(name))]);
  }

  /**
   * What the picker offers for the typed text, best first. A digit offers its label. The text itself is offered as a
   * new label, in second place at the lowest.
   */
  options(typed, { suggested, isOffered = () => true } = {}) {
    const labels = [...this.labels.keys()].filter(isOffered);
    if (!typed) return [...new Set([suggested, ...labels])].filter((label) => labels.includes(label)).slice(0, MAX_OPTIONS + 1);
    const wanted = typed.toLowerCase();
    const onDigit = /^[1-9]$/.test(typed) && this.onDigit(Number(typed));
    const rank = (label) => [label === typed, label === onDigit, label.toLowerCase() === wanted, label.toLowerCase().startsWith(wanted), true].indexOf(true);
    const found = labels.filter((label) => label === onDigit || label.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b)).slice(0, MAX_OPTIONS);
    if (this.labels.has(typed) || !isOffered(typed)) return found;
    // "ant" is likelier a new label than a way to find "elephant".
    return found.toSpliced(found.length && rank(found[0]) < 4 ? 1 : 0, 0, typed);
  }

  paintOf({ value, was = value, paint, isEvidence }) {
    if (isEvidence) return EVIDENCE;
    if (paint && value.color === was.color && value.tag === was.tag && value.label === was.label) return paint;
    // fx allows any text as a colour, so only this form is used as it is.
    if (/^#[0-9a-f]{6}$/i.test(value.color)) return value.color;
    if (value.tag) return this.tags.get(value.tag) ?? this.#next(this.tags);
    return this.labels.get(value.label) ?? this.palette[0];
  }

  #next(known) {
    return this.palette[1 + (known.size % (this.palette.length - 1))];
  }
}
