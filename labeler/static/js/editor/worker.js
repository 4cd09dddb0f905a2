// Requests that wait for a model in a worker.

import { call } from "../api.js";

/** Resolves to the reply, or to null if it failed or the reviewer has moved on. `otherwise` says what still works. */
export async function askWorker({ store, config }, item, action, body, otherwise) {
  const reading = "The model is reading this image…";
  const slow = setTimeout(() => store.item === item && !store.tip && store.set({ tip: reading }), 500);
  try {
    let reply;
    do reply = await call(`${config.leases}${item.lease}/${action}/`, body);
    while (reply.waiting && store.item === item);
    return store.item === item ? reply : null;
  } catch (error) {
    if (store.item === item) store.set({ tip: `${error.message} ${otherwise}` });
    return null;
  } finally {
    clearTimeout(slow);
    if (store.tip === reading) store.set({ tip: "" });
  }
}
