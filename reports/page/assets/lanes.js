// The lanes of the sequence diagram: their names, and each row's part of the drawing.

const DEATHS = ["kill", "stop", "power-loss"];
const NARROWEST_LANE = 20;
const SLANTED_LANE = 40;
const SLANT = Math.sin((35 * Math.PI) / 180); // as in run.css
const LEAST_WIDTH = 560; // of a diagram that has lanes
const ENDLESS = 1e4; // below the end of any row

class Lanes {
  constructor(trace) { Object.assign(this, { trace, header: byId("lanes") }); }

  /** Shares out the width. Names that do not fit side by side are slanted, and lanes that do not fit at all are left out. */
  fit(width) {
    const { trace, header } = this;
    const names = trace.lanesInUse.map((lane) => element("b", "", trace.lanes[lane].replace(/^mysql\/(.+)/, "$1 db")));
    header.replaceChildren(...names);
    const widest = Math.max(0, ...names.map((name) => name.offsetWidth)) + 12;
    const share = Math.floor((0.38 * width) / names.length);
    const slanted = widest > share;
    this.spacing = slanted ? Math.max(Math.min(share, SLANTED_LANE), NARROWEST_LANE) : widest;
    this.drawn = width >= LEAST_WIDTH && this.spacing * names.length < 0.55 * width;
    if (!this.drawn) header.replaceChildren();
    names.forEach((name, i) => { name.style.left = `${this.#x(trace.lanesInUse[i])}px`; });
    header.classList.toggle("slanted", slanted);
    header.style.height = this.drawn ? `${slanted ? widest * SLANT + 18 : 34}px` : "";
    const explorer = byId("explorer");
    explorer.classList.toggle("laneless", !this.drawn);
    explorer.style.setProperty("--lanes", `${this.drawn ? names.length * this.spacing + 10 : NARROWEST_LANE}px`);
    explorer.style.setProperty("--clock", `${clock(trace.time.at(-1)).length * 7.3 + 22}px`);
  }

  /** Draws a row, given the spans that may cross it. */
  draw({ type, seq }, spans) {
    const drawing = shape("svg", { "aria-hidden": true });
    if (this.drawn) drawing.append(...this.#lifelines(type, seq, spans));
    if (this.drawn && type === "event") drawing.append(...this.#arrow(seq));
    if (type === "event") drawing.append(...this.#glyph(seq));
    return element("div", "drawing", drawing);
  }

  #x(lane) { return this.drawn ? (this.trace.lanesInUse.indexOf(lane) + 0.5) * this.spacing : 7; }

  /** Draws each lane in two parts, since its state may change at the row's event. */
  #lifelines(type, seq, spans) {
    const before = type === "violation" ? seq + 0.5 : seq - 0.5;
    const paths = { lifeline: "", impaired: "", busy: "", down: "" };
    for (const [moment, from, to] of [[before, 0, ROW / 2], [type === "event" ? seq + 0.5 : before, ROW / 2, ENDLESS]]) {
      const current = spans.filter((span) => span.from < moment && moment < span.until);
      for (const lane of this.trace.lanesInUse) {
        const states = new Set(current.filter((span) => span.lane === lane).map((span) => span.state));
        if (!states.has("down")) states.add("lifeline");
        for (const state of states) paths[state] += `M${this.#x(lane)} ${from}V${to}`;
      }
    }
    return Object.entries(paths).filter(([, d]) => d).map(([state, d]) => shape("path", { class: state, d }));
  }

  #arrow(seq) {
    const { trace } = this;
    const ends = [trace.lane(seq), trace.peer(seq)];
    if (ends.includes(-1) || ends[0] === ends[1]) return [];
    const inbound = trace.is(seq, FLAG.inbound);
    const [from, to] = (inbound ? ends.reverse() : ends).map((lane) => this.#x(lane));
    const way = Math.sign(to - from);
    const tip = to - way * (inbound ? 5 : 1);
    return [
      shape("path", { class: trace.is(seq, FLAG.query) ? "arrow query" : "arrow", d: `M${from} ${ROW / 2}H${tip}` }),
      shape("path", { class: "arrow", d: `M${tip - way * 5} ${ROW / 2 - 3.5}l${way * 5} 3.5l${-way * 5} 3.5` }),
    ];
  }

  #glyph(seq) {
    const { trace } = this;
    if (trace.lane(seq) < 0) return [];
    const [x, y] = [this.#x(trace.lane(seq)), ROW / 2];
    if (trace.tone(seq) === "bad" || DEATHS.includes(trace.kind(seq))) return [shape("path", { class: "cross", d: `M${x - 4} ${y - 4}l8 8m0 -8l-8 8` })];
    if (trace.tone(seq) === "injected") return [shape("path", { class: "dot", d: `M${x} ${y - 5.5}l5.5 5.5l-5.5 5.5l-5.5 -5.5z` })];
    return [shape("circle", { class: "dot", cx: x, cy: y, r: 3.5 })];
  }
}

