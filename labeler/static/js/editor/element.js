// <review-editor>: builds the editor's parts when it enters the page, and stops them when it leaves.

import { Controls } from "./controls.js";
import { Drafts } from "./drafts.js";
import { Edits } from "./edits.js";
import { Flow } from "./flow.js";
import { Frame } from "./frame.js";
import { Names } from "./names.js";
import { Findings } from "./panels/findings.js";
import { AdvicePanel, ImagePanel } from "./panels/image.js";
import { InventoryPanels } from "./panels/inventory.js";
import { MarkDetails } from "./panels/mark-details.js";
import { MarkList } from "./panels/mark-list.js";
import { QuestionPanel } from "./panels/question.js";
import { Pointer } from "./pointer.js";
import { Renderer } from "./renderer.js";
import { Store } from "./store.js";
import { Viewport } from "./viewport.js";

class ReviewEditor extends HTMLElement {
  connectedCallback() {
    this.life = new AbortController();
    const { signal } = this.life;
    const config = JSON.parse(this.querySelector("#editor-config").textContent);
    const parts = Object.fromEntries([...this.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]));
    const store = new Store(config.criteria);
    const viewport = new Viewport(parts.stage, signal);

    const editor = { element: this, config, parts, signal, store, viewport, names: new Names(config) };
    editor.edits = new Edits(editor);
    editor.pointer = new Pointer(editor);
    editor.drafts = new Drafts(editor);
    editor.flow = new Flow(editor);
    editor.findings = new Findings(editor);
    const renderer = new Renderer(editor);
    const frame = [new Controls(editor), new Frame(editor)];
    const panels = [QuestionPanel, AdvicePanel, MarkList, MarkDetails, InventoryPanels, ImagePanel].map((Panel) => new Panel(editor));

    function update() {
      if (store.item) renderer.draw();
      if (store.isDragging) return; // the panels catch up on the drop
      for (const part of store.item ? [...frame, editor.findings, ...panels] : frame) part.update();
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
