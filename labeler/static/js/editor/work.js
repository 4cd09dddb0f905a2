// A reviewer's work on one item, as plain data that is never changed in place. It is what undo steps through.
//
//   work: {annotation, marks, scene, sceneChanged, image: {decision, comment, criteria}, isAdopted, answer, witnessShape, isCount, conflicts}
//   mark: {key, value, was, edits, verdict, paint, advice, isCertified, isAdded, isEvidence, isProposed, isLocked}
//
// `value` has the API's mark fields, and `was` is the value before the first fix. `edits` holds the STRAP
// fields that the person set, apart from the rest, which the server keeps in step with the label and the box.
// On a count, a null `answer` stands for the number of witnesses, whatever that becomes.
// `isAdopted` says that a judge's evidence has been copied among the marks, for the reviewer to correct.
// A verdict that `isCertified` is shown but not submitted, or it would become the person's own.
// An added mark that `isProposed` is a model's guess, and is submitted only if it is accepted.

export const WITNESS = "witness"; // a witness's label, unless it is a key in a map
const BLANK = { shape: "note", box: null, points: [], label: null, tag: null, color: null, score: null, mask: null, extra: {}, strap: null };

export const same = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
const edited = ({ value, edits }) => (edits ? { ...value, strap: { ...value.strap, ...edits } } : value);
export const isRejected = (mark) => mark.verdict?.decision === "reject";
export const isFixed = (mark) => Boolean(mark.was) && !mark.isAdded && !same(mark.was, edited(mark));
export const isUndecided = (mark) => !mark.verdict && !mark.isEvidence;
export const isMissing = (evidence) => evidence.tag === "missing"; // a judge's suggestion of a mark, and no fault
export const nameOf = ({ value }) => value.label || value.tag || value.shape;
export const verdict = (decision, reason = "", comment = "") => ({ decision, reason, comment });

export const isUnlabelled = (mark) => Boolean(mark.isAdded) && !mark.isEvidence && !isRejected(mark) && !mark.value.label && !mark.value.tag;
export const changedFields = (now, was) => Object.fromEntries(Object.entries(now).filter(([name, held]) => !same(held, was[name])));

function valueOf(fields) {
  const value = { ...BLANK };
  for (const name in BLANK) value[name] = fields[name] ?? BLANK[name];
  return fields.keypoints?.length ? { ...value, keypoints: fields.keypoints } : value;
}

const standingOn = ({ verdict: given }) => ({
  verdict: given && verdict(given.decision, given.reason, given.comment),
  isCertified: given?.judge_kind === "certificate",
});

export function workFrom(item) {
  const given = item.image.verdict;
  const work = {
    annotation: item.annotation?.id ?? null,
    marks: [
      ...item.marks.map((mark) => ({
        key: String(mark.id),
        value: valueOf(mark),
        ...standingOn(mark),
        paint: mark.paint,
        advice: mark.advice,
      })),
      ...(given?.evidence ?? []).map((fields) => newMark(fields, true)),
    ],
    scene: item.scene,
    sceneChanged: false,
    image: { decision: given?.decision ?? null, comment: given?.comment ?? "", criteria: given?.criteria ?? [] },
    isAdopted: Boolean(given?.evidence.length),
    answer: item.answer || null,
    witnessShape: item.question?.witness.shape,
    isCount: item.question?.is_count,
    conflicts: [],
  };
  return work.isCount && !isMiscounted(work) ? { ...work, answer: null } : work;
}

const isWitness = (work, mark) => mark.value.shape === work.witnessShape && mark.value.points.length <= 2 && !mark.isEvidence && !isRejected(mark);
export const witnessesOf = (work) => work.marks.filter((mark) => isWitness(work, mark));
export const answerOf = (work) => work.answer ?? (work.isCount ? String(witnessesOf(work).length) : "");
export const isMiscounted = (work) => Boolean(work.isCount) && Number(answerOf(work)) !== witnessesOf(work).length;

export function newMark(fields, isEvidence = false) {
  const key = `new-${Math.random().toString(36).slice(2)}`;
  return { key, value: valueOf(fields), verdict: isEvidence ? null : verdict("accept"), advice: [], isAdded: true, isEvidence };
}

export const withMark = (work, key, change) => withMarks(work, [key], change);

export function withMarks(work, keys, change) {
  const wanted = new Set(keys);
  const isWanted = keys.length === 1 ? (key) => key === keys[0] : (key) => wanted.has(key);
  return { ...work, marks: work.marks.map((mark) => (isWanted(mark.key) ? { ...mark, ...change(mark) } : mark)) };
}

export const withAdded = (work, marks) => ({ ...work, marks: [...work.marks, ...marks] });

/** Fixing a mark accepts it, since nobody fixes one that they do not want. `fieldsOf(mark)` gives its new fields. */
export const withFixes = (work, keys, fieldsOf) =>
  withMarks(work, keys, (mark) => ({
    value: { ...mark.value, ...fieldsOf(mark) },
    was: mark.was ?? mark.value,
    verdict: mark.isEvidence ? null : verdict("accept", "", mark.verdict?.comment),
    isCertified: false,
  }));

export const withFix = (work, key, fields) => withFixes(work, [key], () => fields);

export const withDetails = (work, key, details) => withMark(withFix(work, key, {}), key, ({ edits }) => ({ edits: { ...edits, ...details } }));

/** A judge's verdict on the image, as the reviewer's own. What they have drawn or written stays. */
export function withAdvice(work, { decision, comment, criteria, evidence }) {
  const results = criteria.map(({ criterion, passed }) => ({ criterion, passed }));
  const faults = evidence.filter((fields) => !isMissing(fields)).map((fields) => newMark(fields, true));
  const image = { decision: null, comment: work.image.comment || comment, criteria: results };
  const adopted = { ...work, marks: [...work.marks, ...faults], image, isAdopted: true };
  // A decision that follows from the rest goes on following it, as faults are removed.
  return imageDecision(adopted) === decision ? adopted : { ...adopted, image: { ...image, decision } };
}

export const withRestAccepted = (work) => ({
  ...work,
  marks: work.marks.map((mark) => (isUndecided(mark) ? { ...mark, verdict: verdict("accept") } : mark)),
});

/** Unless the reviewer chose, the image fails if a criterion does or a fault is marked. */
export const imageDecision = ({ image, marks }) =>
  image.decision ?? (image.criteria.some((result) => !result.passed) || marks.some((mark) => mark.isEvidence) ? "reject" : "accept");

export function toSubmission(work, { withCertified = false } = {}) {
  const marks = work.marks.filter((mark) => !mark.isEvidence && (!mark.isProposed || mark.verdict?.decision === "accept"));
  const byKey = (chosen, value) => Object.fromEntries(chosen.map((mark) => [mark.key, value(mark)]));
  // Only changed fields are sent, so a fix cannot undo a label's renaming or round an untouched number.
  const changes = (mark) => changedFields(edited(mark), mark.was);
  const evidence = work.marks.filter((mark) => mark.isEvidence).map((mark) => mark.value);
  return {
    annotation: work.annotation,
    verdicts: byKey(marks.filter((mark) => mark.verdict && (withCertified || !mark.isCertified)), (mark) => mark.verdict),
    fixes: byKey(marks.filter(isFixed), changes),
    added: byKey(marks.filter((mark) => mark.isAdded), edited),
    scene: work.sceneChanged ? work.scene : null,
    answer: work.answer ?? null,
    image: { ...work.image, decision: imageDecision(work), evidence },
  };
}
