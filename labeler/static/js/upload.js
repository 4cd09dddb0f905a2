// Drag and drop of files, folders and archives.

import { call } from "./api.js";
import { inClipFolders } from "./clips/folders.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 32 * 2 ** 20;
const TRIES = 3;

/** Every file under a dropped entry, as {name, file}. A file that cannot be read has none. */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve) => entry.file(resolve, () => resolve(null)));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    found.push(await Promise.all(some.map(filesIn)));
  }
  return found.flat(2);
}

async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const lists = dropped.map(({ entry, file }) => (entry ? filesIn(entry) : [{ name: file.name, file }]));
  const files = (await Promise.all(lists)).flat();
  // One folder is "what was imported", as on the command line, so its own name is left off.
  const root = dropped.length === 1 && dropped[0].entry?.isDirectory ? dropped[0].entry.fullPath.length : 0;
  const inside = files.map(({ name, file }) => ({ name: name.slice(root), file }));
  const folder = root ? dropped[0].entry.name : "";
  // Every fx run's files have the same names, so a run keeps its folder.
  const isRun = folder && ["events.jsonl", "plan.json"].every((own) => inside.some(({ name }) => name === own));
  const named = isRun ? inside.map(({ name, file }) => ({ name: `${folder}/${name}`, file })) : await inClipFolders(folder, inside);
  return named.map((one) => ({ ...one, folder }));
}

function* batches(files) {
  let batch = [];
  let bytes = 0;
  for (const one of files) {
    batch.push(one);
    bytes += one.file.size;
    if (batch.length >= BATCH_FILES || bytes >= BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
  }
  if (batch.length) yield batch;
}

const isReadable = async ({ file }) => Boolean(await file?.slice(0, 1).arrayBuffer().catch(() => null));

class FileDrop extends HTMLElement {
  #busy = false;
  #unfinished = null; // the job that is waiting for more files

  connectedCallback() {
    this.listeners = new AbortController();
    const on = (target, type, listener) => target.addEventListener(type, listener, { signal: this.listeners.signal });
    on(this.querySelector("[type=file]"), "change", ({ target }) => {
      this.upload([...target.files].map((file) => ({ name: file.name, file })));
      target.value = "";
    });
    // The whole page takes a drop: a near miss would otherwise replace it with the photo.
    on(document, "dragover", (event) => {
      event.preventDefault();
      this.classList.add("dragging");
    });
    on(document, "dragleave", () => this.classList.remove("dragging"));
    on(document, "drop", (event) => {
      event.preventDefault();
      this.classList.remove("dragging");
      droppedFiles(event.dataTransfer).then((files) => this.upload(files), (error) => this.say(error.message, true));
    });
    on(window, "beforeunload", (event) => this.#busy && event.preventDefault());
    on(window, "pagehide", () => this.abandon());
  }

  /** Tells the server not to wait for the rest, so that it reads the files that it has. */
  abandon() {
    if (this.#unfinished) call(`${this.dataset.url}${this.#unfinished.id}/abandon/`, {}, { keepalive: true }).catch(() => {});
    this.#unfinished = null;
  }

  disconnectedCallback() {
    this.listeners.abort();
  }

  say(text, isError = false) {
    const status = this.querySelector("[role=status]");
    Object.assign(status, { hidden: false, textContent: text, className: isError ? "notice error" : "hint" });
  }

  async upload(files) {
    if (this.#busy) return this.say("Wait for this upload to end, then drop the rest.");
    if (!files.length) return this.say("There were no files in that.", true);
    this.#busy = true;
    const bar = Object.assign(this.querySelector("progress"), { hidden: false, max: files.length, value: 0 });
    try {
      const readable = await Promise.all(files.map(isReadable));
      let job = null;
      const all = [...batches(files.filter((_, index) => readable[index]))];
      for (const batch of all) {
        this.say(`Uploading: ${bar.value} of ${files.length} files sent.`);
        job = await this.send(batch, job, batch !== all.at(-1));
        this.#unfinished = batch === all.at(-1) ? null : job;
        bar.value += batch.length;
      }
      this.#busy = false;
      const unread = files.filter((_, index) => !readable[index]).map(({ name }) => name);
      if (unread.length) this.say(`This browser could not read ${unread.join(", ")}. The rest were sent.`, true);
      else location.assign(job.page);
    } catch (error) {
      this.abandon();
      const rest = "Drop the same files again to go on; none is imported twice.";
      this.say(`${error.message} ${bar.value} of ${files.length} files were sent. ${rest}`, true);
    } finally {
      this.#busy = false;
      bar.hidden = true;
    }
  }

  async send(batch, job, more) {
    const form = new FormData();
    for (const { name, file } of batch) {
      form.append("name", name);
      form.append("file", file, "upload");
    }
    for (const { name, type, checked, value } of this.querySelectorAll("[name]")) form.append(name, type === "checkbox" ? checked : value);
    form.append("more", more);
    form.append("folder", batch[0].folder ?? "");
    if (job) form.append("job", job.id);
    for (let attempt = 1; ; attempt++) {
      try {
        return await call(this.dataset.url, form);
      } catch (error) {
        if (attempt === TRIES || !error.isPassing) throw error;
        await new Promise((resolve) => setTimeout(resolve, 1000 * attempt));
      }
    }
  }
}

customElements.define("file-drop", FileDrop);
