// Fetches pictures and masks ahead of the frame on show, so that a step only draws.

import { decode } from "../editor/runs.js";

const BATCH = 16; // frames whose masks come in one request
const [BEHIND, AHEAD] = [6, 18];

const toRegion = ({ mask, ...region }) => ({ ...region, edges: decode(mask), width: mask.size[1], height: mask.size[0] });

async function fetched(url, signal) {
  const response = await fetch(url, { signal }).catch(() => null);
  if (response?.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  if (!response?.ok) throw new Error("This frame could not be fetched. Step away and back to try again.");
  return response;
}

/** Loads it once. A failure is not kept, so that the next visit tries again. */
function cached(cache, key, load) {
  if (!cache.has(key)) {
    const controller = new AbortController();
    const entry = { controller, result: load(controller.signal) };
    entry.result.catch(() => cache.get(key) === entry && cache.delete(key));
    cache.set(key, entry);
  }
  return cache.get(key).result;
}

/** Drops the other entries and cancels their requests, which would hold up the frame where a drag of the slider stops. */
function keepOnly(cache, first, last) {
  for (const [key, { controller }] of cache) {
    if (key >= first && key <= last) continue;
    cache.delete(key);
    controller.abort();
  }
}

const batchOf = (position) => position - (position % BATCH);

export class Frames {
  #batches = new Map();
  #loaded = new Map();

  constructor({ frames, masks }) {
    Object.assign(this, { frames, masks });
  }

  /** The frame at this position in the clip, as {picture, regions}. */
  get(position) {
    const [first, last] = [Math.max(0, position - BEHIND), Math.min(this.frames.length - 1, position + AHEAD)];
    keepOnly(this.#loaded, first, last);
    keepOnly(this.#batches, batchOf(first), last);
    const wanted = this.#load(position);
    for (let near = position + 1; near <= last; near++) this.#load(near);
    for (let near = position - 1; near >= first; near--) this.#load(near);
    return wanted;
  }

  #load(position) {
    return cached(this.#loaded, position, async (signal) => {
      const { number, picture: url } = this.frames[position];
      const decoded = async () => createImageBitmap(await (await fetched(url, signal)).blob());
      const [batch, picture] = await Promise.all([this.#batch(batchOf(position)), url && decoded()]);
      return { picture, regions: batch.results.find((frame) => frame.number === number)?.regions.map(toRegion) ?? [] };
    });
  }

  #batch(start) {
    const url = `${this.masks}?first=${this.frames[start].number}&limit=${BATCH}`;
    return cached(this.#batches, start, async (signal) => (await fetched(url, signal)).json());
  }
}
