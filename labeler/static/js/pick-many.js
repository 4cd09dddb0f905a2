// Selecting among a search's results: all at once, or a run of them with Shift.

class PickMany extends HTMLElement {
  connectedCallback() {
    this.listeners = new AbortController();
    const { signal } = this.listeners;
    this.addEventListener("click", (event) => this.pick(event), { signal });
    // Enter would send the form by its first button, which may reject every image.
    this.addEventListener("keydown", (event) => event.key === "Enter" && event.target.type === "checkbox" && event.preventDefault(), { signal });
    document.addEventListener("change", () => this.count(), { signal });
    window.addEventListener("pageshow", () => this.count(), { signal }); // going back restores the ticks
    this.count();
  }

  disconnectedCallback() {
    this.listeners.abort();
  }

  get boxes() {
    return [...this.querySelectorAll(".tile [type=checkbox]")];
  }

  pick(event) {
    const { target, shiftKey } = event;
    const { boxes } = this;
    if (target.matches("[data-all]")) for (const box of boxes) box.checked = target.checked;
    const label = target.closest(".tile label");
    if (label?.control) { // browsers differ in whether Shift and a click on a label reaches its box
      event.preventDefault();
      label.control.checked = !label.control.checked;
    }
    const at = boxes.indexOf(label?.control ?? target);
    if (at < 0) return;
    const from = shiftKey ? (this.last ?? 0) : at;
    for (const box of boxes.slice(Math.min(from, at), Math.max(from, at) + 1)) box.checked = boxes[at].checked;
    this.last = at;
    this.count();
  }

  count() {
    const all = this.querySelector("[data-all]");
    if (!all) return;
    const { boxes } = this;
    const picked = [...boxes, ...document.querySelectorAll("[data-apart]")].filter((box) => box.checked).length;
    all.checked = boxes.every((box) => box.checked);
    this.querySelector("[data-count]").textContent = `${picked || "None"} selected.`;
    for (const button of this.querySelectorAll("[data-needs-picks]")) button.disabled = !picked;
  }
}

customElements.define("pick-many", PickMany);
