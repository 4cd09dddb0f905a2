// A panel of inputs that is rebuilt when its data changes, but never under someone's typing, which would lose the caret.

import { fill, html } from "../../dom.js";

// The server may give an object's keys in another order, and that is no change.
const sortKeys = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value);

export class Form {
  #shown = null;
  #subject = null;
  #refusals = new Map(); // an input's id, to why its text was not kept

  /** `data()` returns a list of what the panel shows, starting with what it is about, and `build(data)` its elements. */
  constructor(root, data, build) {
    Object.assign(this, { root, data, build });
  }

  get #state() {
    return JSON.stringify(this.data(), sortKeys);
  }

  update() {
    const [data, state] = [this.data(), this.#state];
    const active = this.root.contains(document.activeElement) ? document.activeElement : null;
    const isTyping = active?.matches("textarea, input:not([type=checkbox])") && data[0] === this.#subject;
    if (state === this.#shown || isTyping) return;
    if (data[0] !== this.#subject) this.#refusals.clear();
    [this.#shown, this.#subject] = [state, data[0]];
    fill(this.root, this.build(data));
    if (this.#refusals.size) this.#showRefusals();
    if (active?.dataset.id) (this.root.querySelector(`[data-id="${CSS.escape(active.dataset.id)}"]`) ?? this.root).focus();
  }

  /**
   * Wraps an input's listener: the input already shows the change that the listener makes. While its text is not valid, what
   * is stored goes back to what it was before the typing, and a message at the field says so.
   */
  typed(listener, objection = () => "") {
    return ({ target: input }) => {
      const wasCurrent = this.#shown === this.#state;
      const { id } = input.dataset;
      const before = input.dataset.before ?? input.defaultValue;
      input.setCustomValidity("");
      input.setCustomValidity(input.validity.valid ? objection(input.value) : "");
      const isValid = input.validity.valid;
      if (isValid || (input.dataset.stored ?? before) !== before) listener({ value: isValid ? input.value : before });
      input.dataset.stored = isValid ? input.value : before;
      input.onblur = () => (input.dataset.before = input.dataset.stored);
      const name = input.ariaLabel ?? input.labels[0]?.firstChild.textContent;
      if (isValid) this.#refusals.delete(id);
      else this.#refusals.set(id, `${name}: ${input.value || "that"} was not kept. ${input.validationMessage} It is still ${before || "empty"}.`);
      this.#showRefusals();
      // The panel goes back to what is stored once the typing ends.
      this.#shown = isValid && wasCurrent ? this.#state : null;
    };
  }

  /** For a panel that is out of sight, and so is not rebuilt, when it has moved on to something else. */
  forgetUnless(subject) {
    if (subject === this.#subject || !this.#refusals.size) return;
    this.#refusals.clear();
    this.#showRefusals();
  }

  #showRefusals() {
    for (const message of this.root.querySelectorAll("[data-refused]")) message.remove();
    for (const [id, text] of this.#refusals) {
      let row = this.root.querySelector(`:is(input, textarea)[data-id="${CSS.escape(id)}"]`);
      while (row?.parentNode.matches(".field, .pair, .attribute")) row = row.parentNode;
      row?.after(html("p", { class: "errorlist", role: "alert", "data-refused": true }, text));
    }
  }
}

export const field = (title, control, ...below) => html("label", { class: "field" }, html("span", {}, title), control, below);

export function select(options, chosen, attributes) {
  return html("select", attributes, options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)));
}

export function verdictText({ judge, decision, score, reason, comment }) {
  return [
    html("span", { class: `badge ${decision}` }, `${decision === "accept" ? "✓" : "✕"} ${judge} ${decision}s`),
    ` ${[score?.toFixed(2), reason, comment].filter(Boolean).join(" · ")}`,
  ];
}
