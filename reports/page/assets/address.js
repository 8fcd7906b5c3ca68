// The view as the page's address has it: #event=23&order=o-4&fold=0&bookkeeping=1. An empty order is all of them.

/** Returns the parts of a view that a hash names, and that the run has. */
function readAddress(trace, hash) {
  const words = new URLSearchParams(hash.slice(1));
  const [seq, key] = [Number(words.get("event")), words.get("order")];
  const view = {};
  if (Number.isInteger(seq) && seq > 0 && seq < trace.length) view.selected = seq;
  if (key === "" || trace.keys.has(key)) view.key = key;
  if (words.has("fold")) view.fold = words.get("fold") !== "0";
  if (words.has("bookkeeping")) view.bookkeeping = words.get("bookkeeping") !== "0";
  return view;
}

/** Replaces the address, so that Back leaves the page however far the reader has gone in it. */
function writeAddress({ selected, key, fold, bookkeeping }) {
  const words = new URLSearchParams({ ...(selected > 0 && { event: selected }), order: key, ...(!fold && { fold: 0 }), ...(bookkeeping && { bookkeeping: 1 }) });
  if (location.hash !== `#${words}`) history.replaceState(null, "", `#${words}`);
}

