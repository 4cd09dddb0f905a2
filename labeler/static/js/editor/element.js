// <review-editor>: builds the editor's parts when it enters the page, and stops them when it leaves.

import { memoryOf } from "../memory.js";
import { Controls } from "./controls.js";
import { ask, pickLabel } from "./dialogs.js";
import { Drafts } from "./drafts.js";
import { Edits } from "./edits.js";
import { Flow } from "./flow.js";
import { Frame } from "./frame.js";
import { Names } from "./names.js";
import { AdvicePanel, ImagePanel } from "./panels/image.js";
import { MarkDetails } from "./panels/mark-details.js";
import { MarkList } from "./panels/mark-list.js";
import { PenPanel } from "./panels/pen.js";
import { Pen } from "./pen.js";
import { Pointer } from "./pointer.js";
import { Renderer, THRONG } from "./renderer.js";
import { Store } from "./store.js";
import { connectTone } from "./tone.js";
import { Toolbox } from "./toolbox.js";
import { Viewport } from "./viewport.js";

class ReviewEditor extends HTMLElement {
  connectedCallback() {
    this.life = new AbortController();
    const { signal } = this.life;
    const config = { ...JSON.parse(this.querySelector("#editor-config").textContent), api: this.dataset.api };
    const parts = Object.fromEntries([...this.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]));
    const store = new Store(config.criteria);
    const viewport = new Viewport(parts.stage, signal);
    const names = new Names(config);
    const questions = { text: (...asked) => ask(parts.ask, ...asked), label: (choice) => pickLabel(parts.picker, names, choice) };
    const panels = [];
    store.follows = localStorage.getItem("truemark:follows") === "true";

    const editor = (this.editor = { element: this, config, parts, signal, store, viewport, names, questions });
    let rest, inventory, question;
    editor.complete = () => (rest ??= import("./later.js").then(({ complete }) => complete(editor)));
    /** Loads what only some items need. */
    editor.prepare = async (item) => {
      if (item.marks.length > THRONG) await editor.complete();
      if (item.scene) await (inventory ??= import("./panels/inventory.js").then(({ InventoryPanels }) => panels.push(new InventoryPanels(editor))));
      if (item.question) await (question ??= import("./panels/question.js").then(({ QuestionPanel }) => panels.push(new QuestionPanel(editor))));
    };
    editor.clipboard = memoryOf(localStorage, "copied");
    editor.pen = new Pen(editor, memoryOf(sessionStorage, `pen:${config.api}`), questions.label);
    editor.edits = new Edits(editor, questions);
    editor.toolbox = new Toolbox(editor);
    editor.pointer = new Pointer(editor);
    editor.drafts = new Drafts(editor);
    editor.flow = new Flow(editor);
    editor.renderer = new Renderer(editor);
    const frame = [new Controls(editor), new Frame(editor)];
    panels.push(...[AdvicePanel, PenPanel, MarkList, MarkDetails, ImagePanel].map((Panel) => new Panel(editor)));
    connectTone(editor, memoryOf(sessionStorage, `tone:${config.api}`));

    let drawn = null;

    function update() {
      const hasMovedOn = drawn && store.item !== drawn;
      drawn = store.item;
      if (store.item) editor.renderer.draw();
      if (store.isDragging) return; // the panels catch up on the drop
      for (const part of store.item && !hasMovedOn ? [...frame, ...panels] : frame) part.update();
      // The next image and its marks are painted first, and the panels in the frame after.
      if (hasMovedOn) requestAnimationFrame(() => setTimeout(() => store.set({})));
    }

    store.addEventListener("change", update, { signal });
    viewport.addEventListener("change", () => store.set({}), { signal });
    update();
    parts.stage.focus();
    editor.flow.start();
  }

  disconnectedCallback() {
    this.life.abort();
  }
}

customElements.define("review-editor", ReviewEditor);
