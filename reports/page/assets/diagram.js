// The sequence diagram: a row for each event, with its time, its drawing and its whole sentence.

class Diagram {
  constructor(trace, { onPick, onScroll }) {
    Object.assign(this, { trace, box: byId("diagram"), lanes: new Lanes(trace), selected: 0 });
    this.scroller = new Scroller(this.box, byId("rows"), {
      render: (from, until) => this.#render(from, until),
      onScroll: (first, last) => onScroll(this.rows.list[first]?.seq ?? 0, this.rows.list[last]?.seq ?? 0),
    });
    this.box.addEventListener("click", (click) => {
      const row = click.target.closest(".row");
      if (row) onPick(this.rows.list[row.dataset.index]);
    });
    addEventListener("resize", () => {
      this.lanes.fit(this.box.clientWidth);
      this.show(this.rows);
    });
    this.lanes.fit(this.box.clientWidth);
  }

  /** Shows other rows, and keeps the reader's place among them. */
  show(rows) {
    const { index, offset } = this.scroller.position;
    const top = this.rows?.list[index];
    const seq = top?.first ?? top?.seq ?? 0;
    const place = rows === this.rows ? index : firstWhere(rows.list.length, (i) => rows.list[i].seq >= seq);
    this.rows = rows;
    this.scroller.show(rows.list.length, place, offset);
  }

  /** Marks an event as the chosen one, or with 0, none. */
  choose(seq) {
    this.selected = seq;
    for (const row of this.box.querySelectorAll(".event")) this.#mark(row);
    this.box.setAttribute("aria-activedescendant", seq ? `event-${seq}` : "");
    if (seq > 0) this.scroller.reveal(this.rows.indexOf(seq));
  }

  centre(seq) { this.scroller.centre(this.rows.indexOf(seq)); }

  #mark(row) {
    const chosen = row.id === `event-${this.selected}`;
    row.classList.toggle("selected", chosen);
    row.setAttribute("aria-selected", chosen);
  }

  #render(from, until) {
    const { trace, rows: { list, view: { key } } } = this;
    const rows = list.slice(from, until);
    const [first, last] = [rows[0]?.seq, rows.at(-1)?.seq];
    const spans = trace.spans.filter((span) =>
      span.from <= last && span.until >= first && (span.state !== "busy" || key === "" || trace.keyOf(span.from) === key));
    return rows.map((row, i) => {
      const drawing = this.lanes.draw(row, spans);
      const made = row.type === "event" ? this.#event(row.seq, list[from + i - 1], drawing) : this.#aside(row, drawing);
      made.dataset.index = from + i;
      return made;
    });
  }

  #event(seq, before, drawing) {
    const { trace } = this;
    const repeated = before?.type === "event" && clock(trace.time[before.seq]) === clock(trace.time[seq]);
    const where = trace.line(seq) > 0 ? `line ${trace.line(seq)}` : trace.where(seq);
    const made = element("div", `row event ${trace.tone(seq)}`,
      element("span", repeated ? "time repeated" : "time", clock(trace.time[seq])),
      drawing,
      element("span", "", element("span", "actor", trace.actor(seq)), " ", element("span", "says", trace.sentence(seq))),
      where && element("span", "where", where));
    made.id = `event-${seq}`;
    made.setAttribute("role", "option");
    made.classList.toggle("proves", trace.evidence.has(seq));
    made.classList.toggle("truth", trace.is(seq, FLAG.truth));
    this.#mark(made);
    return made;
  }

  #aside(row, drawing) {
    const violates = row.type === "violation";
    return element("div", `row ${row.type} ${violates ? "bad" : ""}`,
      element("span", "time", violates && clock(this.trace.time[row.seq])), drawing, element("span", "", this.#words(row)));
  }

  #words(row) {
    switch (row.type) {
      case "violation": return `${row.violation.kind}: ${row.violation.story}`;
      case "idle": return `${duration(row.time)} later`;
      case "routine": return `${duration(row.time)} later, after ${counted(row.hidden, "routine event")} (click to show)`;
      default: return "";
    }
  }
}

