// Where each entry of the mark list lies. A label with one mark is a row, and one with more is a heading over tiles.

import { grouped } from "../store.js";
import { nameOf } from "../work.js";

export const ROW = 44;
export const HEADING = 30;
export const TILE = { width: 68, height: 82 };

export class ListLayout {
  height = 0;

  constructor(marks, columns) {
    this.columns = columns;
    this.groups = [...grouped(marks, (mark) => (mark.isEvidence ? mark : nameOf(mark))).values()].map((members) => {
      const top = this.height;
      this.height += members.length === 1 ? ROW : HEADING + Math.ceil(members.length / columns) * TILE.height;
      return { marks: members, top, bottom: this.height };
    });
  }

  /** The entries that reach between two heights: {mark, isTile, left, top}, or for a heading {marks, top, bottom}. */
  *between(from, to) {
    for (const group of this.groups.filter(({ top, bottom }) => top < to && bottom > from)) {
      const { marks, top } = group;
      if (marks.length > 1) yield { marks, top, bottom: group.bottom };
      const [first, last] = [from, to].map((height) => Math.max(0, (height - top - HEADING) / TILE.height));
      const end = Math.min(marks.length, Math.max(1, Math.ceil(last)) * this.columns);
      for (let place = Math.floor(first) * this.columns; place < end; place++) yield this.#entry(group, place);
    }
  }

  entryOf(mark) {
    const group = this.groups.find(({ marks }) => marks.includes(mark));
    return group && this.#entry(group, group.marks.indexOf(mark));
  }

  #entry({ marks, top }, place) {
    if (marks.length === 1) return { mark: marks[0], isTile: false, left: 0, top };
    return { mark: marks[place], isTile: true, left: (place % this.columns) * TILE.width, top: top + HEADING + Math.floor(place / this.columns) * TILE.height };
  }
}
