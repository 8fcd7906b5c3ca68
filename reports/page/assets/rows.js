// Which rows the diagram has. Each has a type and a seq, and they are in order of seq:
//   event      the event seq
//   violation  a violation that shows at seq
//   idle       time in which nothing that is shown happens, up to seq
//   routine    the same, but for the scans and idle jobs that it hides
//   blank      a second of idle time that is not folded

const IDLE = SECOND;
const FEWEST_ROUTINE = 4;
const MOST_BLANKS = 15;

function isShown(trace, view, seq) {
  if (seq === view.selected) return true;
  const ofKey = view.key !== "" && trace.keyOf(seq) === view.key;
  if (view.key !== "" && !ofKey && !trace.is(seq, FLAG.shared) && !view.evidence.has(seq)) return false;
  if (view.bookkeeping || trace.evidence.has(seq)) return true;
  return !trace.is(seq, FLAG.bookkeeping) && (ofKey || !trace.is(seq, FLAG.truth) || trace.tone(seq) === "bad");
}

class Rows {
  /** A view has key, fold, bookkeeping, selected, and opened: the folds that the reader has opened. */
  constructor(trace, view) {
    Object.assign(this, { trace, view, list: [], events: 0, routine: [], lastTime: 0 });
    const violations = trace.violations.filter((v) => view.key === "" || v.key === view.key || !trace.keys.has(v.key));
    const evidence = new Set(violations.flatMap((v) => v.evidence ?? []));
    const filter = { ...view, evidence };
    for (let seq = 1, next = 0; seq < trace.length; seq++) {
      if (isShown(trace, filter, seq)) this.#add(seq);
      while (violations[next]?.at <= seq) this.#addViolation(violations[next++]);
    }
    this.#settleRoutine(trace.length - 1);
  }

  /** Returns the index of the event's row, or of the first row after it. */
  indexOf(seq) {
    const first = firstWhere(this.list.length, (i) => this.list[i].seq >= seq);
    const own = firstWhere(this.list.length, (i) => this.list[i].seq > seq);
    const found = this.list.slice(first, own).findIndex((row) => row.type === "event");
    return first + Math.max(found, 0);
  }

  has(seq) {
    const row = this.list[this.indexOf(seq)];
    return row?.type === "event" && row.seq === seq;
  }

  #add(seq) {
    this.events++;
    const { trace, view } = this;
    if (view.fold && trace.is(seq, FLAG.routine) && seq !== view.selected && !trace.evidence.has(seq)) {
      this.routine.push(seq);
      return;
    }
    this.#settleRoutine(seq);
    this.#addEvent(seq);
  }

  #addViolation(violation) {
    this.#settleRoutine(violation.at);
    this.#passTime(violation.at);
    this.list.push({ type: "violation", seq: violation.at, violation });
  }

  #addEvent(seq) {
    this.#passTime(seq);
    this.list.push({ type: "event", seq });
  }

  /** Folds the routine events that came before next, or else lists them. */
  #settleRoutine(next) {
    const [first] = this.routine;
    if (this.routine.length >= FEWEST_ROUTINE && !this.view.opened.has(first)) {
      this.list.push({ type: "routine", seq: next, first, hidden: this.routine.length, time: this.trace.time[next] - this.lastTime });
      this.lastTime = this.trace.time[next];
    } else {
      for (const seq of this.routine) this.#addEvent(seq);
    }
    this.routine.length = 0;
  }

  #passTime(seq) {
    const time = this.trace.time[seq] - this.lastTime;
    this.lastTime += time;
    if (time < IDLE) return;
    const blanks = this.view.fold ? 0 : Math.floor(time / SECOND);
    for (let i = 0; i < Math.min(blanks, MOST_BLANKS); i++) this.list.push({ type: "blank", seq });
    if (this.view.fold || blanks > MOST_BLANKS) this.list.push({ type: "idle", seq, time });
  }
}

