// The focused mark: its label, its verdict's reason and comment, and its other fields. Or what to do with a selection.

import { button, html, plural, swatch } from "../../dom.js";
import { REASON_KEYS } from "../actions.js";
import { STATES } from "../shapes/skeleton.js";
import { verdict } from "../work.js";
import { attributeControl, sharedAttributes } from "./attributes.js";
import { Form, field, select, verdictText } from "./form.js";

const FEW_EXAMPLES = 6; // the Guide tab has them all
const OWN_FIELDS = ["shape", "box", "at", "points", "closed", "label", "tag", "color", "score", "strap", "mask", "skeleton", "rotated_box"];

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

  constructor(editor) {
    const { store, edits, names, parts, config } = editor;
    const data = () => {
      const mark = store.focused;
      const { label, tag, color, extra, mask, keypoints } = mark?.value ?? {};
      const states = keypoints?.map(({ state }) => state);
      return [mark?.key ?? store.selected.length, sharedAttributes(editor), mark?.verdict, mark?.isLocked, label, tag, color, extra, Boolean(mask), states, mark?.key === store.justDrawn, Boolean(editor.later) && names.about(label).examples.length > 0];
    };
    super(parts.details, data, ([subject, attributes]) => Boolean(subject) && (store.focused ? this.#build(store.focused, attributes) : this.#several(attributes)));
    Object.assign(this, { editor, store, edits, names, reasons: config.reasons });
  }

  #attributes(attributes) {
    return attributes.map((attribute, place) => attributeControl(this, this.edits, attribute, place));
  }

  #several(attributes) {
    const { store, edits } = this;
    const keyed = (text, key, run) => button([text, html("kbd", {}, key)], run, { "data-id": text });
    return [
      html("strong", {}, `${plural(store.selected.length, "mark")} selected`),
      html("div", { class: "chips" },
        keyed("Accept", "A", () => edits.decide("accept")),
        keyed("Reject", "X", () => edits.decide("reject")),
        keyed("Relabel", "E", () => edits.askLabel()),
        keyed("Delete", "Del", () => edits.remove()),
        keyed("Lock", "⇧L", () => edits.lock()),
      ),
      this.#attributes(attributes),
    ];
  }

  #keypoint({ name, state }, place) {
    const attributes = { "data-id": `keypoint ${place}`, onchange: ({ target }) => this.edits.setState(place, target.value) };
    return field(name, select(STATES.map((one) => [one, one]), state, attributes));
  }

  #build(mark, attributes) {
    const { value } = mark;
    const label = [swatch(this.names.paintOf(mark)), html("span", { class: "grow" }, value.label || "No label"), html("kbd", {}, "E")];
    const extra = Object.entries(value.extra).filter(([name]) => !attributes.some((attribute) => attribute.name === name));
    const count = extra.length;
    const about = this.names.about(value.label);
    const objection = value.label && !mark.isEvidence && value.shape !== "note" && this.names.objection(value.label, value.shape);
    return [
      html("div", { class: "pair" },
        button(label, () => this.edits.askLabel(), { class: "label", title: "Relabel", "data-id": "label" }),
        mark.isLocked && button("Unlock", () => this.edits.lock()),
        mark.isAdded && !mark.isLocked && button("Remove", () => { this.store.set({ handle: null }); this.edits.remove(); }, { class: "danger" }),
        !mark.isEvidence && [
          !(mark.isAdded && mark.verdict?.decision === "accept") && button(["Accept", html("kbd", {}, "A")], () => this.edits.decide("accept"), { "data-id": "accept" }),
          !mark.isAdded && button(["Reject", html("kbd", {}, "X")], () => this.edits.decide("reject"), { "data-id": "reject" }),
        ],
      ),
      objection && html("p", { class: "finding" }, `⚠ ${objection}`),
      this.#attributes(attributes),
      // Someone who is drawing has chosen the label, and needs the room for the list.
      mark.key !== this.store.justDrawn && [
        about.description && html("p", { class: "hint clamped", title: about.description }, about.description),
        this.editor.later?.examplesOf(value.label, about, FEW_EXAMPLES),
      ],
      value.keypoints && html("div", { class: "keypoints", role: "group", "aria-label": "Keypoints" }, value.keypoints.map((one, place) => this.#keypoint(one, place))),
      mark.advice.map((advice) => html("p", {}, verdictText(advice))),
      !mark.isAdded && html("div", { class: "chips", role: "group", "aria-label": "Reject because" }, this.reasons.map((reason) => this.#reason(mark, ...reason))),
      mark.verdict && html("input", {
        value: mark.verdict.comment,
        placeholder: "Comment",
        "aria-label": "Comment",
        "data-id": "comment",
        oninput: this.typed((input) => this.store.judge(mark.key, { ...this.store.focused.verdict, comment: input.value }, "comment")),
      }),
      this.editor.config.search && !mark.isAdded && value.shape !== "note" &&
        html("a", { class: "hint", href: `${this.editor.config.search}?mark=${mark.key}` }, "Find marks like this in all images"),
      html("details", { open: this.#showsMore ?? count > 0 },
        html("summary", { onclick: (event) => (this.#showsMore = !event.target.parentNode.open) }, `Tag, colour and other fields${count ? ` (${count})` : ""}`),
        html("div", { class: "pair" }, this.#text("Tag", "tag", value), this.#text("Colour", "color", value, "#rrggbb")),
        extra.map(([name, held]) => this.#extra(name, held)),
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

  /** A field keeps its type: text stays text, and anything else is edited as JSON. */
  #extra(name, held) {
    const isText = typeof held === "string";
    const keep = (input) => this.edits.setExtra(name, isText ? input.value : JSON.parse(input.value), `extra ${name}`);
    const oninput = this.typed(keep, (text) => (isText || parsed(text) !== text ? "" : "It is not valid JSON."));
    const input = html("input", { value: isText ? held : JSON.stringify(held), oninput, "data-id": `extra ${name}` });
    const remove = button("✕", () => this.edits.setExtra(name, undefined), { class: "quiet", "aria-label": `Remove the field ${name}` });
    return html("div", { class: "pair end" }, field(name, input), remove);
  }

  #newExtra() {
    const name = html("input", { placeholder: "New field", "aria-label": "Name of a new field", "data-id": "new name", oninput: () => name.setCustomValidity("") });
    const held = html("input", { placeholder: "Value", "aria-label": "Value of the new field" });
    const add = () => {
      const key = name.value.trim();
      name.setCustomValidity(!key ? "Name the field." : OWN_FIELDS.includes(key) ? `Every mark has its own “${key}”.` : "");
      if (name.reportValidity()) this.edits.setExtra(key, parsed(held.value));
    };
    return html("div", { class: "pair" }, name, held, button("Add", add, { "data-id": "add" }));
  }
}
