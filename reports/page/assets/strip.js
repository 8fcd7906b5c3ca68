// The whole run to scale: how busy it is, its faults and violations, and the part that is in view.

const SLICES = 240;
const ROUND_SECONDS = [0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];

class Strip {
  constructor(trace, onPick) {
    Object.assign(this, { trace, box: byId("strip"), end: Math.max(trace.time.at(-1), 1), window: element("div", "window") });
    this.box.addEventListener("click", (click) => {
      const { left, width } = this.box.getBoundingClientRect();
      onPick(firstWhere(trace.length, (seq) => trace.time[seq] >= ((click.clientX - left) / width) * this.end));
    });
  }

  show(rows) {
    const { trace } = this;
    const counts = new Array(SLICES).fill(0);
    const pins = { injected: new Map(), bad: new Map() }; // one for each slice is all that can be seen
    for (const { type, seq } of rows.list) {
      const slice = Math.min(Math.floor((trace.time[seq] / this.end) * SLICES), SLICES - 1);
      if (type === "violation") pins.bad.set(slice, seq);
      if (type !== "event") continue;
      counts[slice]++;
      if (trace.kind(seq) === "fault") pins.injected.set(slice, seq);
    }
    const outages = trace.spans.filter((span) => span.state !== "busy");
    this.box.replaceChildren(
      element("div", "baseline"),
      ...outages.map((span) => this.#over(element("div", "band injected"), trace.time[span.from], trace.time[span.until] ?? this.end)),
      this.window,
      ...this.#density(counts),
      ...Object.entries(pins).flatMap(([tone, seqs]) => [...seqs.values()].map((seq) => this.#over(element("div", `pin ${tone}`), trace.time[seq]))),
      ...this.#ticks());
  }

  frame(from, until) { this.#over(this.window, this.trace.time[from], this.trace.time[until]); }

  #over(made, from, until = from) {
    made.style.left = `${(100 * from) / this.end}%`;
    if (until > from || made === this.window) made.style.width = `${(100 * (until - from)) / this.end}%`;
    return made;
  }

  #density(counts) {
    const most = Math.max(...counts);
    return counts.flatMap((count, slice) => {
      const bar = this.#over(element("div", "density"), (slice / SLICES) * this.end, ((slice + 0.8) / SLICES) * this.end);
      bar.style.height = `${3 + 27 * Math.sqrt(count / most)}px`;
      return count > 0 ? [bar] : [];
    });
  }

  #ticks() {
    const least = (this.end * 90) / Math.max(this.box.clientWidth, 180);
    const step = ROUND_SECONDS.map((seconds) => seconds * SECOND).find((time) => time >= least) ?? least;
    const ticks = [];
    for (let time = 0; time < this.end - least / 2; time += step) ticks.push(this.#over(element("div", "tick", time ? duration(time) : "0"), time));
    return ticks;
  }
}

