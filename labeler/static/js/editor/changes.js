// A draft holds only what the reviewer changed. So it costs the same however many marks the image has, and it can be
// replayed on an image that someone else has changed since.
//
//   changes:  {marks: [entry], parts: {name: {now, before}}, conflicts}
//   entry:    a changed or added mark, with `before`, the verdict that it had
//   conflict: {text, changes}, the reviewer's own change that was held back, since someone else changed the same thing

import { changedFields, isFixed, isRejected, nameOf, newMark, same } from "./work.js";

const evidenceOf = (marks) => marks.filter((mark) => mark.isEvidence).map((mark) => mark.value);

/** What the work holds besides its marks. Each is changed as a whole. */
const PARTS = {
  scene: {
    title: "the scene",
    read: (work) => work.scene,
    write: (work, scene) => ({ ...work, scene, sceneChanged: true }),
  },
  answer: {
    title: "the answer",
    read: (work) => work.answer,
    write: (work, answer) => ({ ...work, answer }),
  },
  image: {
    title: "the verdict on the image",
    read: ({ image, isAdopted, marks }) => ({ image, isAdopted, evidence: evidenceOf(marks) }),
    write(work, { image, isAdopted, evidence }) {
      const marks = [...work.marks.filter((mark) => !mark.isEvidence), ...evidence.map((fields) => newMark(fields, true))];
      return { ...work, image, isAdopted, marks };
    },
  },
};

/** What differs from `base`, the work as the item came. An untouched mark is the same object, in the same place. */
export function changesOf(base, work) {
  const marks = [];
  for (let place = 0; place < work.marks.length; place++) {
    if (work.marks[place] === base.marks[place] || work.marks[place].isEvidence) continue;
    const { paint, advice, ...entry } = work.marks[place];
    marks.push({ ...entry, before: entry.isAdded ? null : base.marks[place].verdict });
  }
  const parts = Object.entries(PARTS).map(([name, { read }]) => [name, { now: read(work), before: read(base) }]);
  return { marks, parts: Object.fromEntries(parts.filter(([, { now, before }]) => !same(now, before))), conflicts: work.conflicts };
}

/** Reads a draft of the first release, which held the whole work and not what it was before. */
function fromWhole({ marks = [], ...work }) {
  const image = work.image && PARTS.image.read({ ...work, marks });
  const isJudged = image && (image.evidence.length || work.image.decision || work.image.comment || work.image.criteria.length);
  const parts = { scene: work.sceneChanged && work.scene, answer: work.answer, image: isJudged && image };
  return {
    marks: marks.filter((mark) => !mark.isEvidence && mark.verdict),
    parts: Object.fromEntries(Object.entries(parts).filter(([, now]) => now).map(([name, now]) => [name, { now }])),
  };
}

const deed = (mark, isChanged) => (isRejected(mark) ? "rejected" : isChanged ? "changed" : "accepted");

/** The stored mark `now`, with the reviewer's change. Fields that they left alone stay as stored, such as a renamed label. */
function applied(now, entry, isReplaced) {
  const { verdict, isLocked, edits, was, value } = entry;
  const isDecided = !entry.isCertified && (was || !same(verdict, entry.before));
  const { score, strap, ...seen } = value;
  const fields = isReplaced ? seen : was && changedFields(value, was);
  return { ...now, isLocked, ...(isDecided && { verdict, isCertified: false }), ...(fields && { value: { ...now.value, ...fields }, was: now.was ?? now.value, edits }) };
}

/**
 * The work, with the changes made again. `isStale` says that someone has reviewed the image since they were saved,
 * and `insists` that the reviewer's own change wins wherever both changed the same thing.
 */
export function replayed(item, work, saved, { isStale = false, insists = false } = {}) {
  const changes = saved.parts ? saved : fromWhole(saved);
  const author = item.annotation?.author ?? "Someone";
  const marks = [...work.marks];
  const conflicts = [...work.conflicts, ...(changes.conflicts ?? [])];
  const places = new Map(item.marks.flatMap(({ id, replaces = [] }, place) => [id, ...replaces].map((one) => [String(one), place])));
  const holdBack = (text, held) => conflicts.push({ text, changes: { marks: [], parts: {}, ...held } });

  for (const entry of changes.marks) {
    const { before, ...own } = entry;
    const place = places.get(entry.key);
    const isChanged = !entry.isCertified && (isFixed(entry) || !same(entry.verdict, before ?? null));
    const yours = `the ${nameOf(entry)} that you ${deed(entry, isFixed(entry))}`;
    if (entry.isAdded) {
      // It may have been submitted already, from another tab.
      const isStored = isStale && marks.some((mark) => !mark.isAdded && ["box", "points", "label"].every((name) => same(mark.value[name], entry.value[name])));
      if (!isStored) marks.push({ ...own, advice: [] });
    } else if (place === undefined) {
      if (insists) marks.push(newMark({ ...entry.value, strap: null }));
      else if (isChanged && !isRejected(entry)) holdBack(`New marks from ${author} replaced ${yours}.`, { marks: [entry] });
    } else {
      const [now, given] = [marks[place], item.marks[place].verdict];
      const isReplaced = now.key !== entry.key;
      const isTheirs = isStale && given?.judge_kind === "person" && (isReplaced || !same(now.verdict, before ?? null));
      const agrees = !isReplaced && !isFixed(entry) && now.verdict?.decision === entry.verdict?.decision;
      if (isChanged && isTheirs && !agrees) holdBack(`${given.judge} ${deed(now, isReplaced)} ${yours}.`, { marks: [entry] });
      else marks[place] = applied(now, entry, isReplaced && insists && !isRejected(entry));
    }
  }

  let result = { ...work, marks };
  for (const [name, { now, before }] of Object.entries(changes.parts)) {
    const { title, read, write } = PARTS[name];
    const who = name === "image" ? item.image.verdict?.judge : author;
    // Submitting an image accepts it, which says nothing against a fault that the reviewer found.
    const isPlain = name === "image" && work.image.decision !== "reject" && !work.image.comment && !work.image.criteria.length;
    if (isStale && !isPlain && !same(read(work), before) && !same(read(work), now)) holdBack(`${who} changed ${title}, as you did.`, { parts: { [name]: { now } } });
    else result = write(result, now);
  }
  return { ...result, conflicts };
}

/** Ends conflicts, with the reviewer's own changes or without them. */
export function settled(item, work, conflicts, takesOwn) {
  const rest = { ...work, conflicts: work.conflicts.filter((conflict) => !conflicts.includes(conflict)) };
  return takesOwn ? conflicts.reduce((result, { changes }) => replayed(item, result, changes, { insists: true }), rest) : rest;
}
