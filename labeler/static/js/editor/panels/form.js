// A panel of inputs that is rebuilt when its data changes, but not by its own typing, which would lose the caret.

import { fill, html } from "../../dom.js";

export class Form {
  #shown = null;

  /** `data()` returns what the panel shows, and `build(data)` its elements. */
  constructor(root, data, build) {
    Object.assign(this, { root, data, build });
  }

  update() {
    const data = this.data();
    const state = JSON.stringify(data);
    if (state === this.#shown) return;
    this.#shown = state;
    const active = this.root.contains(document.activeElement) && document.activeElement.dataset.id;
    fill(this.root, this.build(data));
    if (active) (this.root.querySelector(`[data-id="${CSS.escape(active)}"]`) ?? this.root).focus();
  }

  /** Wraps an input's listener: the input already shows the change that the listener makes. */
  typed(listener) {
    return (event) => {
      if (!event.target.checkValidity()) return;
      listener(event.target);
      this.#shown = JSON.stringify(this.data());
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
