// The image's question, its answer, and the flag on a count that differs from its witnesses.

import { button, fill, html } from "../../dom.js";
import { answerOf, isMiscounted, witnessesOf } from "../work.js";

const DRAW = { box: "Drag to draw a box", point: "Click to place a point", line: "Press I to draw a line of two points" };
const FORMS = { sequence: ", in order", map: ", and label it with its key", set_map: ", and label it with its key" };

export class QuestionPanel {
  #item = null;
  #note = null;

  constructor({ store, parts, signal }) {
    Object.assign(this, { store, parts });
    parts.answer.addEventListener("input", () => store.answer(parts.answer.value.trim() || null, "answer"), { signal });
    parts.answer.addEventListener("blur", () => store.set({}), { signal });
  }

  update() {
    const { store, parts } = this;
    const { item, work } = store;
    parts.question.hidden = !item.question;
    if (!item.question) return;
    if (item !== this.#item) this.#ask(item.question);
    this.#item = item;
    if (document.activeElement !== parts.answer) parts.answer.value = answerOf(work);

    const count = witnessesOf(work).length;
    const witnesses = `${count} witness${count === 1 ? "" : "es"}`;
    const isWrong = isMiscounted(work);
    const note = isWrong ? `⚠ It has ${witnesses}.` : work.isCount && !work.answer ? "Counts the witnesses" : witnesses;
    if (note === this.#note) return;
    this.#note = note;
    const text = html("span", { class: isWrong ? "finding" : "hint" }, note);
    fill(parts.witnesses, text, isWrong && button(`Use ${count}`, () => store.answer(null)));
  }

  #ask({ text, prompt, witness, answer_type: type }) {
    const { asked, how, answer } = this.parts;
    fill(asked, text);
    const summary = html("summary", {}, `${DRAW[witness.shape]} for ${witness.form === "one" ? "the" : "each"} witness${FORMS[witness.form] ?? ""}.`);
    // Nobody can guess a map's keys, or what a chart's witnesses are, without the rest of the prompt.
    const isOpen = !this.store.work.isCount || witness.shape !== "box";
    fill(how, html("details", { open: isOpen }, summary, html("p", {}, witness.wanted ? `Wanted: ${witness.wanted}` : prompt)));
    answer.inputMode = type === "integer" ? "numeric" : "text";
    answer.value = answerOf(this.store.work);
  }
}
