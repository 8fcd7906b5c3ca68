// Ties the controls, the address, the strip, the diagram and the inspector together.

const MOST_SUGGESTIONS = 200;
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, End: Infinity, Home: -Infinity };

class Explorer {
  constructor(trace) {
    Object.assign(this, { trace, view: {} });
    this.strip = new Strip(trace, (seq) => this.diagram.centre(seq));
    this.diagram = new Diagram(trace, { onPick: (row) => this.pick(row), onScroll: (from, until) => this.strip.frame(from, until) });
    this.listen();
    this.open();
  }

  listen() {
    byId("tools").addEventListener("submit", (submit) => submit.preventDefault());
    byId("key").addEventListener("input", ({ target }) => this.typed(target.value));
    byId("all").addEventListener("click", () => {
      this.filter("");
      this.focus(); // the button is now disabled
    });
    byId("fold").addEventListener("input", ({ target }) => this.change({ fold: target.checked, opened: new Set() }));
    byId("bookkeeping").addEventListener("input", ({ target }) => this.change({ bookkeeping: target.checked }));
    byId("next").addEventListener("click", () => this.selectNextNotable());
    byId("diagram").addEventListener("keydown", (press) => this.pressed(press));
    addEventListener("hashchange", () => this.open());
    addEventListener("click", (click) => this.clicked(click));
    // Browsers limit how often an address may change, so a key that is held down changes it once.
    for (const type of ["click", "input", "keyup"]) byId("explorer").addEventListener(type, () => writeAddress(this.view));
  }

  /** Shows what the address names, and for the rest, what the page was made to open on. */
  open() {
    const { trace } = this;
    const named = readAddress(trace, location.hash);
    Object.assign(this.view, { key: trace.key, selected: "key" in named ? 0 : trace.event, fold: true, bookkeeping: false, opened: new Set() });
    this.goTo(named);
  }

  /** Follows a link to an event, unless it is to open elsewhere. */
  clicked(click) {
    const hash = click.target.closest("a")?.getAttribute("href");
    if (!hash?.startsWith("#") || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    this.goTo(readAddress(this.trace, hash));
    writeAddress(this.view);
  }

  /** An event of another order is shown in that order's story, unless the link names one. */
  goTo(named) {
    const own = this.view.key && this.trace.keyOf(named.selected ?? 0);
    this.change({ ...(own && { key: own }), ...named });
    if (!named.selected) return;
    byId("diagram").scrollIntoView({ block: "nearest" });
    byId("explorer").scrollIntoView({ block: "nearest" });
    this.focus();
  }

  focus() { byId("diagram").focus({ preventScroll: true }); }

  /** Changes the view, and keeps the chosen event in sight. */
  change(changes) {
    const { view } = this;
    this.rebuild(changes);
    byId("key").value = view.key;
    byId("all").disabled = view.key === "";
    byId("fold").checked = view.fold;
    byId("bookkeeping").checked = view.bookkeeping;
    this.suggest("");
    if (view.selected > 0) this.diagram.centre(view.selected);
    this.showSelected();
  }

  rebuild(changes) {
    this.rows = new Rows(this.trace, Object.assign(this.view, changes));
    this.strip.show(this.rows);
    this.diagram.show(this.rows);
    byId("shown").value = `${number(this.rows.events)} of ${counted(this.trace.length - 1, "event")}`;
    byId("next").disabled = !this.rows.list.some((row) => this.isNotable(row));
  }

  showSelected() {
    this.diagram.choose(this.view.selected);
    inspect(this.trace, this.view.selected, this.view.key);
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

  select(seq) {
    if (!this.rows.has(seq)) return this.change({ selected: seq });
    this.view.selected = seq;
    this.showSelected();
  }

  pick(row) {
    if (row.type === "routine") this.rebuild({ opened: this.view.opened.add(row.first) });
    else if (row.type === "event" || row.type === "violation") this.select(row.seq);
  }

  pressed(press) {
    const steps = STEPS[press.key];
    if (!steps || press.altKey || press.metaKey) return;
    press.preventDefault();
    const { list } = this.rows;
    const way = Math.sign(steps);
    let [seq, left] = [this.view.selected, Math.abs(steps)];
    for (let i = seq === 0 ? 0 : this.rows.indexOf(seq) + way; list[i] && left > 0; i += way) {
      if (list[i].type === "event") [seq, left] = [list[i].seq, left - 1];
    }
    if (seq > 0) this.select(seq);
  }

  isNotable({ type, seq }) {
    return type === "event" && (this.trace.kind(seq) === "fault" || this.trace.evidence.has(seq));
  }

  selectNextNotable() {
    const notable = this.rows.list.filter((row) => this.isNotable(row));
    this.select((notable.find((row) => row.seq > this.view.selected) ?? notable[0]).seq);
  }
}

for (const link of document.querySelectorAll("a.picture")) {
  link.href = URL.createObjectURL(new Blob([link.dataset.page], { type: "text/html;charset=utf-8" }));
}
new Explorer(new Trace(JSON.parse(byId("trace").textContent)));
