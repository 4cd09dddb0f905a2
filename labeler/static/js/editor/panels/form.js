// A panel of inputs that is rebuilt when its data changes, but never under someone's typing, which would lose the caret.

import { fill, html } from "../../dom.js";

// The server may give an object's keys in another order, and that is no change.
const sortKeys = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value);

export class Form {
  #shown = null;
  #subject = null;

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
    [this.#shown, this.#subject] = [state, data[0]];
    fill(this.root, this.build(data));
    if (active?.dataset.id) (this.root.querySelector(`[data-id="${CSS.escape(active.dataset.id)}"]`) ?? this.root).focus();
  }

  /** Wraps an input's listener: the input already shows the change that the listener makes. */
  typed(listener) {
    return (event) => {
      const wasCurrent = this.#shown === this.#state;
      const isValid = event.target.checkValidity();
      if (isValid) listener(event.target);
      // If it is not, the panel goes back to what is stored once the typing ends.
      this.#shown = isValid && wasCurrent ? this.#state : null;
    };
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
