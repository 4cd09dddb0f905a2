// The label that the chosen tool draws with, and the others that are a key or a click away.

import { button, html, swatch } from "../../dom.js";
import { Form } from "./form.js";

export class PenPanel extends Form {
  constructor({ store, pen, names, edits, parts }) {
    const isShown = () => pen.isLabelling && store.tool !== "eraser" && !store.item.question;
    super(parts.pen, () => [isShown() && store.tool, pen.label, names.labels.size], ([tool]) => tool && this.#build());
    Object.assign(this, { pen, names, edits });
  }

  #build() {
    const { pen, names } = this;
    const first = [...names.labels.keys()].slice(0, 9);
    const offered = [...new Set([...first, pen.label])].filter((label) => label && !pen.objection(label));
    const chip = (label) => {
      const content = [swatch(names.labels.get(label)), html("span", {}, label), first.includes(label) && html("kbd", {}, first.indexOf(label) + 1)];
      return button(content, () => pen.choose(label), { "aria-pressed": label === pen.label, title: names.about(label).description || null, "data-id": label });
    };
    return [
      html("div", { class: "chips", role: "group", "aria-label": "The label to draw with" },
        html("strong", {}, "Draw"),
        offered.map(chip),
        button([offered.length ? "Other…" : "Choose a label…", html("kbd", {}, "0")], () => pen.ask(), { class: "quiet" }),
      ),
      pen.label && names.about(pen.label).description && html("p", { class: "hint clamped" }, names.about(pen.label).description),
    ];
  }
}
