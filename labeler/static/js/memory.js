// Small values that are kept in the browser, for the signed-in person.

/** {read(), write(value)} for one value. It lasts as long as `storage`, or as the page if that has no room for it. */
export function memoryOf(storage, name) {
  const key = `truemark:${document.body.dataset.user}:${name}`;
  let unstored = null;
  return {
    read: () => unstored ?? JSON.parse(storage.getItem(key)),
    write(value) {
      try {
        storage.setItem(key, JSON.stringify(value));
        unstored = null;
      } catch {
        unstored = value;
      }
    },
  };
}
