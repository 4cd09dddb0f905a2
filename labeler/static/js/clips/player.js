// The page that steps through a clip.

import { Frames } from "./frames.js";
import { Screen } from "./screen.js";

const PLAY_MS = 1000 / 15;
const LEAP = 10;
const KEYS = { ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last", p: "play", g: "gap", h: "hide", e: "edit", i: "identify", Escape: "unpick" };

class ClipPlayer extends HTMLElement {
  position = 0;
  picked = null;
  isHidden = false;
  #run = null; // set while it plays

  actions = {
    back: (event) => this.go(this.position - (event.shiftKey ? LEAP : 1)),
    forward: (event) => this.go(this.position + (event.shiftKey ? LEAP : 1)),
    first: () => this.go(0),
    last: () => this.go(Infinity),
    play: () => (this.#run ? this.stop() : this.play()),
    gap: () => this.goToNext((position) => this.config.frames[position].isGap),
    edit: () => this.config.frames[this.position].editor && this.querySelector("[data-editor]").click(),
    identify: () => this.querySelector(`[data-identify="${this.picked ?? this.firstGap}"]`)?.click(),
    unpick: () => this.pick(null),
    hide: () => {
      this.isHidden = !this.isHidden;
      this.querySelector("[data-do=hide]").ariaPressed = this.isHidden;
      this.show();
    },
  };

  connectedCallback() {
    this.config = JSON.parse(this.querySelector("script").textContent);
    this.addEventListener("click", (event) => this.onClick(event));
    const { frames, indices } = this.config;
    if (!frames.length) return;
    const canvas = this.querySelector("canvas");
    this.frames = new Frames(this.config);
    this.screen = new Screen(canvas, indices);
    this.slider = this.querySelector("[type=range]");
    this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
    document.addEventListener("keydown", (event) => this.onKey(event));
    // Coming back from the editor must show the fix.
    addEventListener("pageshow", (event) => event.persisted && location.reload());

    const query = new URLSearchParams(location.search);
    this.position = Math.max(0, frames.findIndex(({ number }) => `${number}` === query.get("frame")));
    if (query.has("index") && Object.hasOwn(indices, query.get("index"))) this.pick(Number(query.get("index")));
    // Filled in as a form is sent, which may be before the frame's picture has come.
    document.addEventListener("formdata", ({ formData }) => formData.has("frame") && formData.set("frame", frames[this.position].number));
    new ResizeObserver(() => this.show()).observe(canvas);
  }

  shows(index, position = this.position) {
    return this.config.indices[index]?.spans.some(([first, length]) => first <= position && position < first + length);
  }

  get firstGap() {
    const gaps = Object.keys(this.config.indices).filter((index) => this.config.indices[index].isGap && index !== "0");
    return gaps.find((index) => this.shows(index)) ?? gaps[0];
  }

  onKey(event) {
    const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog[open]")) return;
    event.preventDefault();
    this.actions[action](event);
  }

  onClick(event) {
    const { target } = event;
    const [action, identify, row] = ["[data-do]", "[data-identify]", "[data-index]"].map((s) => target.closest(s));
    const index = Number(row?.dataset.index);
    if (action) this.actions[action.dataset.do](event);
    else if (identify) this.ask(identify.dataset, row && index);
    else if (target.matches("canvas")) this.pick(this.screen.indexAt(event.offsetX, event.offsetY));
    else if (target.closest("[data-find]")) this.pick(index === this.picked ? null : index);
    else if (target.closest(".timeline")) {
      const { left, width } = target.closest(".timeline").getBoundingClientRect();
      this.go(Math.floor(((event.clientX - left) / width) * this.config.frames.length));
    }
  }

  /** Opens the dialog that gives an index its identity. With no index, it adds an object to the clip. */
  ask({ identify: index, seen, given }, shownAs) {
    const dialog = this.querySelector("dialog");
    this.pick(shownAs);
    for (const field of dialog.querySelectorAll("[name=index]")) field.value = index;
    for (const field of dialog.querySelectorAll("[name=seen]")) field.value = seen;
    dialog.querySelector("h2").textContent = index ? `What is index ${index}?` : "Add an object";
    dialog.querySelector("[data-needs-index]").hidden = !index;
    dialog.querySelector("[value=reset]").hidden = !given;
    dialog.querySelector("[value=reject]").hidden = Number(index) !== shownAs;
    dialog.showModal();
  }

  /** Fades the other masks. If this one is not on the frame, goes to the middle of its longest stretch, where it is likeliest whole. */
  pick(index) {
    if (!this.screen) return;
    this.picked = index;
    const spans = index === null || this.shows(index) ? [] : (this.config.indices[index]?.spans ?? []);
    const [longest] = spans.toSorted((a, b) => b[1] - a[1]);
    this.go(longest ? longest[0] + Math.floor(longest[1] / 2) : this.position);
  }

  goToNext(isWanted) {
    const count = this.config.frames.length;
    for (let step = 1; step <= count; step++) {
      if (isWanted((this.position + step) % count)) return this.go((this.position + step) % count);
    }
  }

  go(position) {
    this.stop();
    this.position = Math.max(0, Math.min(this.config.frames.length - 1, position));
    this.show();
  }

  /** It waits for each frame, so none is skipped unseen. */
  async play() {
    const run = (this.#run = {});
    const last = this.config.frames.length - 1;
    this.querySelector("[data-do=play]").ariaPressed = true;
    for (let position = this.position < last ? this.position + 1 : 0; position <= last && this.#run === run; position++) {
      this.position = position;
      const [isShown] = await Promise.all([this.show(), new Promise((resolve) => setTimeout(resolve, PLAY_MS))]);
      if (!isShown) break;
    }
    if (this.#run === run) this.stop();
  }

  stop() {
    this.#run = null;
    this.querySelector("[data-do=play]").ariaPressed = false;
  }

  async show() {
    const { position } = this;
    const problem = this.querySelector("[role=alert]");
    this.slider.value = position;
    const loaded = await this.frames.get(position).catch((error) => ({ regions: [], error }));
    if (position !== this.position) return false;
    this.screen.draw(loaded, this);
    Object.assign(problem, { hidden: !loaded.error, textContent: loaded.error?.message ?? "" });
    this.describe();
    return !loaded.error;
  }

  describe() {
    const { position, config } = this;
    const { name, number, state, editor } = config.frames[position];
    this.querySelector("output").textContent = `Frame ${name} · ${state}`;
    const here = `${location.pathname}?frame=${number}`;
    Object.assign(this.querySelector("[data-editor]"), { hidden: !editor, href: `${editor}?back=${encodeURIComponent(here)}` });
    for (const row of this.querySelectorAll("[data-index]")) {
      row.classList.toggle("is-hidden", !this.shows(row.dataset.index));
      row.querySelector("[data-find]").ariaPressed = Number(row.dataset.index) === this.picked;
      row.querySelector("line").setAttribute("transform", `translate(${position + 0.5})`);
    }
    // Browsers limit how often the address may change.
    clearTimeout(this.remembering);
    this.remembering = setTimeout(() => {
      const query = new URLSearchParams(location.search);
      query.set("frame", number);
      query.delete("index");
      history.replaceState(history.state, "", `?${query}`);
    }, 300);
  }
}

customElements.define("clip-player", ClipPlayer);
