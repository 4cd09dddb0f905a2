// Verdicts on the image itself: the judges', and the reviewer's own.

import { button, html, plural } from "../../dom.js";
import { imageDecision, isMissing, newMark, same, withAdded } from "../work.js";
import { Form, field, verdictText } from "./form.js";

const resultText = ({ passed }) => (passed ? "✓ Passes" : "✕ Fails");

/** The criterion with the image's name filled in, as the server does before it asks a judge. */
function filledIn(criterion, name) {
  const [folder, file] = `/${name}`.split("/").slice(-2);
  const values = { name, folder, stem: file.replace(/(.)\.[^.]+$/, "$1") };
  return criterion.replace(/\$\{\{\s*image\.(name|stem|folder)\s*\}\}/g, (_, part) => values[part]);
}

/** What the judges said, above every panel. */
export class AdvicePanel extends Form {
  constructor({ store, edits, flow, parts }) {
    const isAdded = ({ box, points }) => store.work.marks.some(({ value }) => same(value.box, box) && same(value.points, points));
    const missing = () => store.item.image.advice.map(({ evidence }) => evidence.filter((fields) => isMissing(fields) && !isAdded(fields)));
    const data = () => [store.item.lease, missing(), store.tab === "image", store.work.isAdopted];
    super(parts.advice, data, ([, absent]) => store.item.image.advice.map((advice, place) => this.#build(advice, absent[place])));
    Object.assign(this, { store, edits, flow });
  }

  #build(advice, missing) {
    const { store } = this;
    const isOnImage = advice.subject === "image";
    const keyed = (text, key) => [text, advice === store.advice && html("kbd", {}, key)];
    return html("div", { class: "stack" },
      html("p", {}, verdictText(advice)),
      store.tab !== "image" && advice.criteria.map((result) => html("p", {}, `${resultText(result)}: ${result.criterion}`)),
      advice.evidence.filter(({ shape }) => shape === "note").map(({ label }) => html("p", { class: "hint" }, label)),
      html("div", { class: "chips" },
        missing.map((fields) => button(`Add the ${fields.label}`, () => this.#add(fields))),
        isOnImage && !store.work.isAdopted && [
          button(keyed("Agree", "Shift+A"), () => this.flow.agree(advice)),
          button(keyed("Correct it", "Shift+E"), () => this.edits.correct(advice)),
        ],
      ),
    );
  }

  #add(fields) {
    const mark = newMark({ ...fields, tag: null });
    this.store.commit(withAdded(this.store.work, [mark]));
    this.store.choose([mark]);
  }
}

export class ImagePanel extends Form {
  constructor({ store, edits, element, config, parts }) {
    const evidence = () => store.work.marks.filter((mark) => mark.isEvidence).map(({ key, value }) => ({ key, label: value.label ?? "" }));
    super(element.querySelector("[data-panel=image]"), () => [store.item.lease, store.work.image, evidence(), store.focus], (data) => this.#build(data));
    Object.assign(this, { store, edits, parts, criteria: config.criteria });
  }

  update() {
    if (this.store.tab === "image") super.update();
  }

  #change(fields, run) {
    const { work } = this.store;
    this.store.commit({ ...work, image: { ...work.image, ...fields } }, run);
  }

  #build([, image, evidence]) {
    const { item, work } = this.store;
    const decision = imageDecision(work);
    const choose = (value, text) => button(text, () => this.#change({ decision: value }), { "aria-pressed": decision === value, "data-id": value });
    const judged = [...item.image.advice.flatMap((advice) => advice.criteria), ...image.criteria].map((result) => result.criterion);
    const criteria = [...new Set([...this.criteria.map((criterion) => filledIn(criterion, item.image.name)), ...judged])];
    const oninput = this.typed((input) => this.#change({ comment: input.value }, "image comment"));
    return [
      html("h2", {}, "Is the image itself usable?"),
      html("div", { class: "pair" }, choose("accept", "✓ Usable"), choose("reject", "✕ Not usable"), this.#markWhere("")),
      html("p", { class: "hint" }, "A rejected image is left out of exports, whatever its marks."),
      criteria.map((criterion) => this.#criterion(criterion, image)),
      evidence.length > 0 && html("fieldset", {}, html("legend", {}, `It fails in ${plural(evidence.length, "place")}`), evidence.map((place) => this.#place(place))),
      field("Comment", html("textarea", { rows: 2, oninput, "data-id": "comment" }, image.comment)),
    ];
  }

  #criterion(criterion, image) {
    const resultIn = ({ criteria }) => criteria.find((result) => result.criterion === criterion);
    const answer = (passed, text) => {
      const others = () => this.store.work.image.criteria.filter((result) => result.criterion !== criterion);
      const give = () => this.#change({ criteria: [...others(), { criterion, passed }], decision: null });
      return button(text, give, { "aria-pressed": resultIn(image)?.passed === passed, "data-id": `${criterion} ${passed}` });
    };
    const where = resultIn(image)?.passed === false && this.#markWhere(criterion);
    const judges = this.store.item.image.advice.filter(resultIn).map((advice) => html("p", { class: "hint" }, `${advice.judge}: ${resultText(resultIn(advice))}`));
    return html("fieldset", {}, html("legend", {}, criterion), html("div", { class: "pair" }, answer(true, "✓ Pass"), answer(false, "✕ Fail"), where), judges);
  }

  #place({ key, label }) {
    const { store, edits } = this;
    const act = (then) => () => {
      edits.focusOn(store.markWith(key));
      then?.();
    };
    return html("div", { class: "pair" },
      button(html("span", {}, label || "No text"), act(), { class: "label", "aria-pressed": key === store.focus, "data-id": key }),
      button("Reword", act(() => edits.askLabel()), { class: "quiet" }),
      button("✕", act(() => edits.remove()), { class: "quiet", title: "Remove", "aria-label": `Remove the place ${label}` }),
    );
  }

  #markWhere(criterion) {
    return button("Mark where", () => {
      this.store.set({ tool: "box", sketch: null, evidenceFor: criterion, tip: "Draw where the image fails, with this tool or any other." });
      this.parts.stage.focus();
    });
  }
}
