// The focused mark: its label, its verdict's reason and comment, and its other fields.

import { button, html, swatch } from "../../dom.js";
import { REASON_KEYS } from "../actions.js";
import { verdict } from "../work.js";
import { Form, field, verdictText } from "./form.js";

const OWN_FIELDS = ["shape", "box", "at", "points", "closed", "label", "tag", "color", "score", "strap", "mask"];

/** A new field's text is a number, true, false or a list if it reads as one. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export class MarkDetails extends Form {
  #showsMore = null; // until the reviewer chooses, it is open if the mark has other fields

  constructor({ store, edits, names, parts, config }) {
    const data = () => {
      const mark = store.focused;
      const { label, tag, color, extra, mask } = mark?.value ?? {};
      return [mark?.key, mark?.verdict, label, tag, color, extra, Boolean(mask)];
    };
    super(parts.details, data, ([key]) => key && this.#build(store.focused));
    Object.assign(this, { store, edits, names, reasons: config.reasons });
  }

  #build(mark) {
    const { value } = mark;
    const label = [swatch(this.names.paintOf(mark)), html("span", { class: "grow" }, value.label || "No label"), html("kbd", {}, "E")];
    const count = Object.keys(value.extra).length;
    return [
      html("div", { class: "pair" },
        button(label, () => this.edits.askLabel(), { class: "label", title: "Relabel", "data-id": "label" }),
        mark.isAdded && button("Remove", () => { this.store.set({ handle: null }); this.edits.remove(); }, { class: "danger" }),
        !mark.isEvidence && [
          button(["Accept", html("kbd", {}, "A")], () => this.edits.decide("accept"), { "data-id": "accept" }),
          !mark.isAdded && button(["Reject", html("kbd", {}, "X")], () => this.edits.decide("reject"), { "data-id": "reject" }),
        ],
      ),
      mark.advice.map((advice) => html("p", {}, verdictText(advice))),
      !mark.isAdded && html("div", { class: "chips", role: "group", "aria-label": "Reject because" }, this.reasons.map((reason) => this.#reason(mark, ...reason))),
      mark.verdict && html("input", {
        value: mark.verdict.comment,
        placeholder: "Comment",
        "aria-label": "Comment",
        "data-id": "comment",
        oninput: this.typed((input) => this.store.judge(mark.key, { ...this.store.focused.verdict, comment: input.value }, "comment")),
      }),
      html("details", { open: this.#showsMore ?? count > 0 },
        html("summary", { onclick: (event) => (this.#showsMore = !event.target.parentNode.open) }, `Tag, colour and other fields${count ? ` (${count})` : ""}`),
        html("div", { class: "pair" }, this.#text("Tag", "tag", value), this.#text("Colour", "color", value, "#rrggbb")),
        Object.entries(value.extra).map(([name, held]) => this.#extra(name, held)),
        this.#newExtra(),
        value.mask && button("Remove the pixel mask", () => this.store.fix({ mask: null }), { class: "add" }),
      ),
    ];
  }

  #reason(mark, reason, text) {
    const choose = () => this.store.judge(mark.key, verdict("reject", reason, this.store.focused.verdict?.comment));
    return button([text, html("kbd", {}, REASON_KEYS[reason])], choose, { "aria-pressed": mark.verdict?.reason === reason, "data-id": reason });
  }

  #text(title, name, value, placeholder) {
    const oninput = this.typed((input) => this.store.fix({ [name]: input.value || null }, name));
    return field(title, html("input", { value: value[name], placeholder, oninput, "data-id": name }));
  }

  #setExtra(name, held, run) {
    const extra = { ...this.store.focused.value.extra, [name]: held };
    if (held === undefined) delete extra[name];
    this.store.fix({ extra }, run);
  }

  /** A field keeps its type: text stays text, and anything else is edited as JSON. */
  #extra(name, held) {
    const isText = typeof held === "string";
    const store = this.typed((input) => this.#setExtra(name, isText ? input.value : JSON.parse(input.value), `extra ${name}`));
    const oninput = (event) => {
      const input = event.target;
      input.setCustomValidity(isText || parsed(input.value) !== input.value ? "" : "Not valid JSON, so it is not saved.");
      if (input.reportValidity()) store(event);
    };
    const input = html("input", { value: isText ? held : JSON.stringify(held), oninput, "data-id": `extra ${name}` });
    const remove = button("✕", () => this.#setExtra(name, undefined), { class: "quiet", "aria-label": `Remove the field ${name}` });
    return html("div", { class: "pair end" }, field(name, input), remove);
  }

  #newExtra() {
    const name = html("input", { placeholder: "New field", "aria-label": "Name of a new field", "data-id": "new name", oninput: () => name.setCustomValidity("") });
    const held = html("input", { placeholder: "Value", "aria-label": "Value of the new field" });
    const add = () => {
      const key = name.value.trim();
      name.setCustomValidity(!key ? "Name the field." : OWN_FIELDS.includes(key) ? `Every mark has its own “${key}”.` : "");
      if (name.reportValidity()) this.#setExtra(key, parsed(held.value));
    };
    return html("div", { class: "pair" }, name, held, button("Add", add, { "data-id": "add" }));
  }
}
