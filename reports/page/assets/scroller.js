// A long list of rows of any height. Only those near the view exist as elements, and
// padding stands for the rest.

const AROUND = 70; // rows that exist on each side of the one in view
const NEAR = 200; // pixels from the last of them at which more are made
const TALLEST = 8e6; // browsers bound the height of an element

class Scroller {
  /** render(from, until) makes those rows, and onScroll(first, last) hears which are in view. */
  constructor(box, body, { render, onScroll }) {
    Object.assign(this, { box, body, render, onScroll, length: 0, from: 0 });
    box.addEventListener("scroll", () => this.#follow(), { passive: true });
  }

  /** Shows a new list, with the row at index so many pixels below the top. */
  show(length, index, offset) {
    this.length = length;
    this.#place(Math.min(index, length - 1), offset);
  }

  /** Returns the element of a row, if it exists. */
  row(index) { return this.body.children[index - this.from]; }

  /** Returns the first row in view, and how far it is below the top. */
  get position() {
    const index = this.#indexAt(this.box.scrollTop);
    return { index, offset: (this.row(index)?.offsetTop ?? 0) - this.box.scrollTop };
  }

  /** Scrolls as little as it takes to show a row, or if it is far off, centres it. */
  reveal(index) {
    const { scrollTop, clientHeight } = this.box;
    const row = this.row(index);
    const nearest = row && Math.min(Math.max(scrollTop, row.offsetTop + row.offsetHeight - clientHeight), row.offsetTop);
    if (!row || Math.abs(nearest - scrollTop) > row.offsetHeight + 2 * ROW) return this.centre(index);
    this.box.scrollTop = nearest;
    this.#follow();
  }

  centre(index) { this.show(this.length, index, this.box.clientHeight / 2 - ROW); }

  #indexAt(y) {
    const rows = this.body.children;
    return this.from + Math.max(firstWhere(rows.length, (i) => rows[i].offsetTop > y) - 1, 0);
  }

  #place(index, offset) {
    const until = Math.min(index + AROUND, this.length);
    const unit = Math.min(ROW, TALLEST / this.length);
    this.from = Math.max(index - AROUND, 0);
    this.body.style.padding = `${this.from * unit}px 0 ${(this.length - until) * unit}px`;
    this.body.replaceChildren(...this.render(this.from, until));
    this.box.scrollTop = (this.row(index)?.offsetTop ?? 0) - offset;
    this.#report();
  }

  #follow() {
    const { scrollTop, clientHeight, scrollHeight } = this.box;
    const { firstElementChild: first, lastElementChild: last, childElementCount } = this.body;
    if (!first) return;
    const [above, below] = [scrollTop - first.offsetTop, last.offsetTop + last.offsetHeight - scrollTop - clientHeight];
    if (Math.min(above, below) < -NEAR) { // a jump
      const share = scrollTop / (scrollHeight - clientHeight);
      this.#place(Math.round(share * (this.length - 1)), share > 0.999 ? 0 : share * clientHeight);
    } else if ((above < NEAR && this.from > 0) || (below < NEAR && this.from + childElementCount < this.length)) {
      const { index, offset } = this.position;
      this.#place(index, offset);
    } else {
      this.#report();
    }
  }

  #report() { this.onScroll(this.#indexAt(this.box.scrollTop), this.#indexAt(this.box.scrollTop + this.box.clientHeight - 1)); }
}

