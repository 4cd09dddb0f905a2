// Verdicts on the image itself: the judges', and the reviewer's own.

import { button, fill, html, plural } from "../../dom.js";
import { imageDecision, newMark } from "../work.js";
import { Form, field, verdictText } from "./form.js";

export class ImagePanel extends Form {
  #item = null;

  constructor({ store, element, config, parts }) {
    const evidence = () => store.work.marks.filter((mark) => mark.isEvidence).map((mark) => mark.value.label);
    super(element.querySelector("[data-panel=image]"), () => [store.item.lease, store.work.image, evidence()], (data) => this.#build(data));
    Object.assign(this, { store, parts, criteria: config.criteria });
  }

  update() {
    const { item, tab } = this.store;
    if (item !== this.#item) fill(this.parts.advice, item.image.advice.map((advice) => this.#advice(advice)));
    this.#item = item;
    if (tab === "image") super.update();
  }

  #advice(advice) {
    const results = advice.criteria.map(({ criterion, passed }) => html("p", {}, `${passed ? "✓ Passes" : "✕ Fails"}: ${criterion}`));
    const notes = advice.evidence.filter(({ shape }) => shape === "note").map(({ label }) => html("p", { class: "hint" }, label));
    const missing = advice.evidence.filter(({ tag }) => tag === "missing").map((fields) => button(`Add the ${fields.label}`, (event) => this.#adopt(fields, event)));
    return html("div", {}, html("p", {}, verdictText(advice)), results, notes, html("div", { class: "chips" }, missing));
  }

  #adopt(fields, event) {
    const { work } = this.store;
    const mark = newMark({ ...fields, tag: null });
    this.store.commit({ ...work, marks: [...work.marks, mark] });
    this.store.set({ focus: mark.key, handle: null });
    event.target.remove();
  }

  #change(fields, run) {
    const { work } = this.store;
    this.store.commit({ ...work, image: { ...work.image, ...fields } }, run);
  }

  #build([, image, evidence]) {
    const decision = imageDecision(this.store.work);
    const choose = (value, text) => button(text, () => this.#change({ decision: value }), { "aria-pressed": decision === value, "data-id": value });
    const criteria = [...new Set([...this.criteria, ...image.criteria.map((result) => result.criterion)])];
    const oninput = this.typed((input) => this.#change({ comment: input.value }, "image comment"));
    return [
      html("h2", {}, "Is the image itself usable?"),
      html("div", { class: "pair" }, choose("accept", "✓ Usable"), choose("reject", "✕ Not usable"), this.#markWhere("", evidence)),
      html("p", { class: "hint" }, "A rejected image is left out of exports, whatever its marks."),
      criteria.map((criterion) => this.#criterion(criterion, image, evidence)),
      field("Comment", html("textarea", { rows: 3, oninput, "data-id": "comment" }, image.comment)),
    ];
  }

  #criterion(criterion, image, evidence) {
    const given = image.criteria.find((result) => result.criterion === criterion);
    const answer = (passed, text) => {
      const others = () => this.store.work.image.criteria.filter((result) => result.criterion !== criterion);
      const give = () => this.#change({ criteria: [...others(), { criterion, passed }], decision: null });
      return button(text, give, { "aria-pressed": given?.passed === passed, "data-id": `${criterion} ${passed}` });
    };
    const where = given?.passed === false && this.#markWhere(criterion, evidence);
    return html("fieldset", {}, html("legend", {}, criterion), html("div", { class: "pair" }, answer(true, "✓ Pass"), answer(false, "✕ Fail"), where));
  }

  #markWhere(criterion, evidence) {
    const count = evidence.filter((label) => (label ?? "") === criterion).length;
    const start = () => {
      this.store.set({ tool: "box", evidenceFor: criterion, tip: "Draw where the image fails, with this tool or any other." });
      this.parts.stage.focus();
    };
    return button(count ? `${plural(count, "place")} marked` : "Mark where", start);
  }
}
