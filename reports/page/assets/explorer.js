// Ties the controls, the strip, the diagram and the inspector together.

const MOST_SUGGESTIONS = 200;

class Explorer {
  constructor(trace) {
    this.trace = trace;
    this.view = { key: trace.key, fold: true, bookkeeping: false, selected: 0, opened: new Set() };
    this.strip = new Strip(trace, (seq) => this.diagram.reveal(this.rows.indexOf(seq)));
    this.diagram = new Diagram(trace, { onPick: (row) => this.pick(row), onScroll: (from, until) => this.strip.frame(from, until) });
    this.listen();
    this.change({});
    if (!this.follow(location.hash)) this.select(this.culprit());
  }

  /** Returns the event of the code at fault in the violation that is shown, or 0. */
  culprit() {
    const violation = this.rows.list.find((row) => row.type === "violation")?.violation;
    const evidence = violation?.evidence ?? [];
    return evidence.findLast((seq) => violation.line > 0 && this.trace.line(seq) === violation.line) ?? evidence[0] ?? 0;
  }

  listen() {
    byId("tools").addEventListener("submit", (submit) => submit.preventDefault());
    byId("key").addEventListener("input", ({ target }) => this.typed(target.value));
    byId("all").addEventListener("click", () => this.filter(""));
    byId("fold").addEventListener("change", ({ target }) => this.change({ fold: target.checked, opened: new Set() }));
    byId("bookkeeping").addEventListener("change", ({ target }) => this.change({ bookkeeping: target.checked }));
    byId("next").addEventListener("click", () => this.selectNextNotable());
    byId("diagram").addEventListener("keydown", (press) => this.pressed(press));
    addEventListener("hashchange", () => this.follow(location.hash));
    addEventListener("click", ({ target }) => { // a link to where we already are changes no hash
      if (target.closest("a")?.getAttribute("href") === location.hash) this.follow(location.hash);
    });
  }

  /** Changes the view, and keeps the chosen event in sight. */
  change(changes) {
    const { trace, view } = this;
    this.rebuild(changes);
    byId("key").value = view.key;
    byId("all").disabled = view.key === "";
    this.suggest("");
    this.diagram.reveal(this.rows.indexOf(view.selected));
    inspect(trace, view.selected, view.key);
  }

  rebuild(changes) {
    this.rows = new Rows(this.trace, Object.assign(this.view, changes));
    this.strip.show(this.rows);
    this.diagram.selected = this.view.selected;
    this.diagram.show(this.rows);
    byId("shown").value = `${number(this.rows.events)} of ${counted(this.trace.length - 1, "event")}`;
    byId("next").disabled = !this.rows.list.some((row) => this.isNotable(row));
  }

  /** Shows one key, from its first event on, or with none, all of them. */
  filter(key) {
    const { trace, view } = this;
    const keeps = key === "" || trace.keyOf(view.selected) === key;
    this.change({ key, selected: keeps ? view.selected : trace.events.key.indexOf(trace.texts.indexOf(key)) });
  }

  typed(text) {
    const key = this.trace.keys.has(text) ? text : text.trim();
    if (key === "" || this.trace.keys.has(key)) this.filter(key);
    else byId("shown").value = "No order has this key";
    byId("key").value = text;
    this.suggest(key);
  }

  suggest(text) {
    const keys = [...this.trace.keys].filter((key) => key.includes(text)).slice(0, MOST_SUGGESTIONS);
    byId("keys").replaceChildren(...keys.map((key) => new Option(key, key)));
  }

  /** Goes to the event that a link names, if it names one. */
  follow(hash) {
    const seq = Number(/^#event=(\d+)$/.exec(hash)?.[1]);
    if (!(seq > 0 && seq < this.trace.length)) return false;
    this.select(seq);
    byId("explorer").scrollIntoView({ block: "nearest" });
    return true;
  }

  select(seq) {
    if (!this.rows.has(seq)) return this.change({ selected: seq });
    this.view.selected = this.diagram.selected = seq;
    this.diagram.reveal(this.rows.indexOf(seq));
    inspect(this.trace, seq, this.view.key);
  }

  pick(row) {
    if (row.type === "routine") this.rebuild({ opened: this.view.opened.add(row.first) });
    else if (row.type === "event" || row.type === "violation") this.select(row.seq);
  }

  pressed(press) {
    const way = { ArrowDown: 1, ArrowUp: -1 }[press.key];
    if (!way) return;
    press.preventDefault();
    const { list } = this.rows;
    let index = this.view.selected === 0 ? 0 : this.rows.indexOf(this.view.selected) + way;
    while (list[index] && list[index].type !== "event") index += way;
    if (list[index]) this.select(list[index].seq);
  }

  isNotable({ type, seq }) {
    return type === "event" && (this.trace.kind(seq) === "fault" || this.trace.evidence.has(seq));
  }

  selectNextNotable() {
    const notable = this.rows.list.filter((row) => this.isNotable(row));
    this.select((notable.find((row) => row.seq > this.view.selected) ?? notable[0]).seq);
  }
}

function openPage() {
  const trace = new Trace(JSON.parse(byId("trace").textContent));
  for (const link of document.querySelectorAll("a.picture")) {
    link.href = URL.createObjectURL(new Blob([trace.picture], { type: "text/html;charset=utf-8" }));
  }
  new Explorer(trace);
}

openPage();
