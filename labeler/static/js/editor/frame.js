// What surrounds the stage: the image's name, the save state, banners, tabs and the submit button.

import { fill, html, plural } from "../dom.js";
import { outbox } from "../outbox.js";
import { remembered } from "./store.js";
import { answerOf, imageDecision, isUndecided } from "./work.js";

function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export class Frame {
  #banners = [];
  #outcomeOnce = remembered(() => this.#outcome(this.editor.store));

  constructor(editor) {
    const { element, store, signal } = editor;
    this.editor = editor;
    this.tabs = [...element.querySelectorAll("[data-tab]")];
    for (const tab of this.tabs) {
      tab.addEventListener("click", () => store.set({ chosenTab: tab.dataset.tab }), { signal });
      tab.addEventListener("keydown", (event) => {
        const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (!step) return;
        event.preventDefault();
        const shown = this.tabs.filter((other) => !other.hidden);
        const next = shown.at((shown.indexOf(tab) + step) % shown.length);
        next.focus();
        next.click();
      }, { signal });
    }
    outbox.addEventListener("change", () => this.#showSaveState(), { signal });
  }

  update() {
    const { store, parts, toolbox } = this.editor;
    const { item } = store;
    write(parts.name, item?.image.name ?? "Review");
    write(parts.about, item ? this.#about(item) : "");
    this.#showBanners();
    if (!item) return;
    parts.history.href = item.image.history;
    write(parts.tip, store.tip || toolbox.tip);
    write(parts.legend, store.predictions?.text ?? "");
    write(parts.submit, this.#outcomeOnce(store.work, item));
    this.#showTabs();
  }

  /** What Enter would do. */
  #outcome({ item, work, advice, isAboutImage }) {
    if (item.approves.length) return imageDecision(work) === "reject" ? "Approve as rejected" : "Approve";
    if (imageDecision(work) === "reject") return "Submit as rejected";
    if (item.question) return `Answer ${answerOf(work).slice(0, 20)}`;
    if (isAboutImage) return advice?.decision === "reject" ? "Accept the image anyway" : "Accept the image";
    const left = work.marks.filter(isUndecided).length;
    return left ? `Accept ${left} remaining` : work.marks.length ? "Submit" : "Submit as empty";
  }

  #about({ image, annotation, is_blind }) {
    return [`${image.width} × ${image.height}`, annotation && `marks by ${annotation.author}`, is_blind && "blind review"].filter(Boolean).join(" · ");
  }

  #showTabs() {
    const { store, element } = this.editor;
    const found = (key) => store.findings.filter((finding) => finding.mark === key).length;
    const flags = { object: store.focus && found(store.focus), scene: found(null) };
    for (const tab of this.tabs) {
      const name = tab.dataset.tab;
      tab.hidden = !store.tabs.includes(name);
      tab.ariaSelected = name === store.tab;
      tab.tabIndex = name === store.tab ? 0 : -1;
      write(tab.querySelector("span"), flags[name] ? `⚠ ${flags[name]}` : "");
      element.querySelector(`[data-panel=${name}]`).hidden = name !== store.tab;
    }
  }

  #showBanners() {
    const { store, drafts, flow, parts } = this.editor;
    const state = [store.item, drafts.others, flow.warning, store.work?.conflicts];
    if (state.every((value, index) => value === this.#banners[index])) return;
    this.#banners = state;
    const rework = store.item?.rework;
    fill(
      parts.banners,
      store.item && !store.item.picture && html("p", { class: "notice error" }, "The picture could not be loaded."),
      flow.warning && html("p", { class: "notice error" }, flow.warning),
      rework && html("p", { class: "notice warning" }, html("strong", {}, `${rework.judge} sent this back: `), rework.comment),
      store.item && drafts.banners(),
    );
  }

  #showSaveState() {
    const { requests, trouble } = outbox;
    const refused = requests.filter((request) => request.refused).length;
    let state = ["done", "✓ Saved"];
    if (requests.length > refused) state = trouble ? ["cancelled", "Offline: kept in this browser"] : ["running", "Saving…"];
    else if (refused) state = ["failed", `${plural(refused, "change")} not applied`];
    this.editor.parts.saved.className = `badge ${state[0]}`;
    write(this.editor.parts.saved, state[1]);
  }
}
