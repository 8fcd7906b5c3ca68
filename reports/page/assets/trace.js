// The run, as trace.go stores it. An event is known by its position, seq.

const TONES = ["", "good", "doubtful", "injected", "bad"];
const STATES = ["busy", "impaired", "down"];
const FLAG = { tone: 7, bookkeeping: 8, shared: 16, routine: 32, truth: 64, inbound: 128, query: 256 };
const KEY_MARK = "\t";

class Trace {
  constructor(data) {
    Object.assign(this, data);
    this.length = data.events.gap.length;
    let now = 0;
    this.time = Float64Array.from(data.events.gap, (gap) => (now += gap));
    this.spans = data.spans.map(([state, from, until]) => ({ state: STATES[state], lane: this.lane(from), from, until: until || Infinity }));
    this.keys = new Set([...new Set(data.events.key)].filter(Boolean).map((key) => this.texts[key]));
    this.lanesInUse = [...new Set(data.events.lane.concat(data.events.peer))].filter((lane) => lane >= 0).sort((a, b) => a - b);
    this.evidence = new Set(data.violations.flatMap((violation) => violation.evidence ?? []));
  }

  is(seq, flag) { return (this.events.flags[seq] & flag) !== 0; }
  tone(seq) { return TONES[this.events.flags[seq] & FLAG.tone]; }
  kind(seq) { return this.kinds[this.events.kind[seq]]; }
  keyOf(seq) { return this.texts[this.events.key[seq]]; }
  lane(seq) { return this.events.lane[seq]; }
  peer(seq) { return this.events.peer[seq]; }
  actor(seq) { return this.lanes[this.lane(seq)] ?? ""; }
  where(seq) { return this.texts[this.events.where[seq]]; }
  line(seq) { return this.events.line[seq]; }
  detail(seq) { return this.texts[this.events.detail[seq]]; }
  sentence(seq) { return this.texts[this.events.says[seq]].split(KEY_MARK).join(this.keyOf(seq)); }

  /** Returns the event that seq is about, or 0. */
  cause(seq) { return this.events.cause[seq] && seq - this.events.cause[seq]; }

  /** Returns what waits in each of the broker's places just after seq. */
  queuesAfter(seq) {
    const queues = this.places.map((name) => ({ name, stays: [] }));
    for (const [place, from, until, key, text] of this.stays) {
      if (from > seq) break;
      if (until === 0 || until > seq) queues[place].stays.push({ from, key: this.texts[key], text: this.texts[text] });
    }
    return queues;
  }
}

