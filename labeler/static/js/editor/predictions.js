// Shows, over the image, the marks of a model or a file that are stored beside its labels. They change nothing.

import { read } from "../api.js";
import { plural } from "../dom.js";
import { bounds } from "./shapes.js";

/** Each author's latest, newest first. */
async function annotationsOf({ config }, item) {
  const latest = new Map();
  for (let url = `${config.api}images/${item.image.id}/annotations/`; url; ) {
    const page = await read(url);
    for (const one of page.results) if (one.is_aside && one.author_kind !== "person") latest.set(one.author, one);
    url = page.next;
  }
  return [...latest.values()].sort((a, b) => b.id - a.id);
}

/** `choose(authors)` gives the one to show, or nothing. */
async function show(editor, choose) {
  const { store, config } = editor;
  const { item } = store;
  if (item.is_blind) return store.set({ tip: "Predictions are not shown in a blind review." });
  try {
    const all = await annotationsOf(editor, item);
    const author = choose(all.map((one) => one.author));
    const chosen = all.find((one) => one.author === author);
    const marks = chosen ? (await read(`${config.api}annotations/${chosen.id}/`)).marks.filter(bounds) : [];
    if (store.item !== item) return;
    const place = all.length > 1 ? ` (${all.indexOf(chosen) + 1} of ${all.length})` : "";
    const none = all.length ? "" : "No model or file has predictions beside this image's labels.";
    const text = chosen ? `Dashed: ${plural(marks.length, "prediction")} by ${author}${place}` : `No predictions by ${author} here`;
    store.set({ predictionsBy: author ?? null, predictions: author ? { text, marks } : null, tip: author ? store.tip : none });
  } catch (error) {
    if (store.item === item) store.set({ predictionsBy: null, predictions: null, tip: error.message });
  }
}

/** Goes to the next author, and after the last to none. */
export const stepPredictions = (editor) => show(editor, (authors) => authors[authors.indexOf(editor.store.predictionsBy) + 1]);

/** The chosen author stays chosen from image to image. */
export const keepPredictions = (editor) => show(editor, () => editor.store.predictionsBy);
