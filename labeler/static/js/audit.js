// Audits: one mark at a time, one key each. Marks are leased and decoded ahead, and answers go through the outbox.

import { call } from "./api.js";
import { fill, plural, svg } from "./dom.js";
import { outbox } from "./outbox.js";
import { levelFor, loadTile, tilesIn } from "./tiles.js";

const ANSWERS = { a: "accept", x: "reject", s: "skip" };
const AHEAD = 6;
const CONTEXT = 1.9; // the close view is this many times the mark's size
const MIN_VIEW = 110; // pixels of the picture
const WIDEST = 2; // the stage's width over its height
const CLOSE_PIXELS = 600; // that the close view has at least, where the picture has them
const TILE_TRIES = 20;
const RETRY_MS = 3000;

const withId = (url, id) => url.replace(/\/0\/$/, `/${id}/`);

function picture(audit, view, tiles = []) {
  const { name, picture: href, width, height } = audit.image;
  const outline = (path, kind) => svg("g", { class: kind }, svg("path", { class: "casing", d: path }), svg("path", { d: path }));
  return svg(
    "svg",
    { class: "figure", viewBox: view.join(" "), role: "img", "aria-label": name },
    svg("image", { href, width, height, preserveAspectRatio: "none" }),
    tiles.map(({ url, box: [x, y, right, bottom] }) => svg("image", { href: url, x, y, width: right - x, height: bottom - y, preserveAspectRatio: "none" })),
    audit.twins.map((path) => outline(path, "twin")),
    audit.mask_path && svg("g", { class: "outline" }, svg("path", { class: "mask", d: audit.mask_path, stroke: "none" })),
    outline(audit.path, `outline ${audit.shape}`),
  );
}

/** Round the mark, as near the stage's shape as the picture's edges allow. */
function closeView({ bounds, image: { width, height } }, aspect) {
  const [left, top, right, bottom] = bounds.map((share, index) => share * (index % 2 ? height : width));
  const tall = Math.max(MIN_VIEW, CONTEXT * (bottom - top), (CONTEXT * (right - left)) / aspect);
  const [across, down] = [Math.min(width, tall * aspect), Math.min(height, tall)];
  const start = (middle, span, whole) => Math.min(Math.max(middle - span / 2, 0), whole - span);
  return [start((left + right) / 2, across, width), start((top + bottom) / 2, down, height), across, down];
}

/** Of a huge picture, those under the close view. The preview, which lies under them, has too few pixels. */
function closeTiles(audit) {
  if (!audit.image.tiles) return [];
  // They are fetched before the stage is laid out, so they cover any shape that it may take.
  const [wide, tall] = [closeView(audit, WIDEST), closeView(audit, 1 / WIDEST)];
  const level = levelFor(audit.image, CLOSE_PIXELS / closeView(audit, 1)[3]);
  return tilesIn(audit.image, level, [wide[0], tall[1], wide[0] + wide[2], tall[1] + tall[3]]);
}

class AuditDesk extends HTMLElement {
  queue = []; // the first is on show
  done = [];
  left = 0;

  connectedCallback() {
    this.parts = Object.fromEntries([...this.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]));
    this.addEventListener("click", ({ target }) => this.act(target.closest("[data-key]")?.dataset.key));
    document.addEventListener("keydown", (event) => {
      if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) this.act(event.key.toLowerCase());
    });
    document.addEventListener("keyup", () => this.parts.desk.classList.remove("is-bare"));
    addEventListener("pagehide", () => call(this.dataset.next, { count: 0 }, { keepalive: true }).catch(() => {}));
    this.refill();
  }

  act(key) {
    if (key === "h") this.parts.desk.classList.add("is-bare");
    else if (key === "z") this.back();
    else if (Object.hasOwn(ANSWERS, key)) this.answer(ANSWERS[key]);
  }

  answer(answer) {
    const [audit] = this.queue;
    // A picture that is not on the screen has not been looked at, so it can only be skipped, and only if it is broken.
    if (!audit?.state || (audit.state === "broken" && answer !== "skip")) return;
    if (answer !== "skip" || !audit.answer) {
      audit.answer = answer;
      const request = { url: withId(this.dataset.answer, audit.id), body: { answer }, audit: audit.id };
      outbox.put({ key: `audit:${audit.id}`, name: audit.image.name, page: withId(this.dataset.image, audit.image.id), ...request });
    }
    this.done.push(this.queue.shift());
    this.refill();
    this.show();
  }

  back() {
    if (this.done.length) this.queue.unshift(this.done.pop());
    this.show();
  }

  async refill() {
    if (this.isAsking || this.queue.length > AHEAD / 2) return;
    this.isAsking = true;
    try {
      await outbox.flush(); // what is drawn next depends on the answers so far
      const unsent = outbox.requests.map((request) => request.audit).filter(Boolean);
      const holding = [...this.queue.map((audit) => audit.id), ...unsent];
      const { audits, left } = await call(this.dataset.next, { count: AHEAD, holding });
      this.left = left + this.done.length;
      this.queue.push(...audits.map((audit) => this.load(audit)));
      this.trouble = "";
    } catch (error) {
      this.trouble = error.message;
      if (error.isPassing) setTimeout(() => this.refill(), RETRY_MS);
    }
    this.isAsking = false;
    this.show();
  }

  load(audit) {
    const settle = (state) => {
      audit.state = state;
      this.show();
    };
    audit.decoded = Object.assign(new Image(), { src: audit.image.picture });
    audit.tiles = closeTiles(audit);
    const tiles = audit.tiles.map(async (tile) => (tile.decoded = await loadTile(tile.url, (tries) => tries < TILE_TRIES)));
    Promise.all([audit.decoded.decode(), ...tiles]).then(() => settle("ready"), () => settle("broken"));
    return audit;
  }

  show() {
    const { desk, empty, why, close, whole, label, twins, status } = this.parts;
    const [audit] = this.queue;
    const isOver = !audit && !this.isAsking;
    [desk.hidden, empty.hidden] = [isOver, !isOver];
    const left = Math.max(0, this.left - this.done.length);
    const rest = left ? " The rest are skipped, assigned to others, or open in front of someone else." : "";
    why.textContent = this.trouble || `You answered ${plural(this.done.length, "audit")}.${rest}`;
    const notes = [audit?.state === "broken" && "The picture did not load.", audit?.answer && `You said: ${audit.answer}.`];
    status.textContent = [...notes, `${this.done.length} done, up to ${left} to go.`].filter(Boolean).join(" ");
    const shown = audit?.state ? audit : null;
    if (shown === this.shown) return;
    this.shown = shown;
    this.dataset.audit = shown?.id ?? "";
    label.textContent = shown ? (shown.label ?? shown.tag ?? "object") : "…";
    twins.hidden = !shown?.twins.length;
    fill(close, shown && picture(shown, closeView(shown, close.clientWidth / close.clientHeight), shown.tiles));
    fill(whole, shown && picture(shown, [0, 0, shown.image.width, shown.image.height]));
  }
}

customElements.define("audit-desk", AuditDesk);
