"use strict";

// All content is built from elements and text nodes. No text is ever parsed as markup.

/** The height of a row whose sentence takes one line. */
const ROW = 26;

const byId = (id) => document.getElementById(id);

/** Makes an element. Children that are false or empty are left out. */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children.filter(Boolean));
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function linkTo(seq, text) {
  return Object.assign(element("a", "", text), { href: `#event=${seq}` });
}

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// Times are in microseconds.
const SECOND = 1e6;

const clock = (time) => `${(Math.floor(time / 1000) / 1000).toFixed(3)}s`;

function duration(time) {
  if (time < SECOND) return `${+(time / 1000).toFixed(1)}ms`;
  if (time < 60 * SECOND) return `${+(time / SECOND).toFixed(1)}s`;
  const seconds = Math.round(time / SECOND);
  const parts = [[Math.floor(seconds / 3600), "h"], [Math.floor(seconds / 60) % 60, "m"], [seconds % 60, "s"]];
  return parts.filter(([n]) => n > 0).map(([n, unit]) => n + unit).join(" ");
}

/** Returns the first index in 0..length at which holds is true, given that it then stays true. */
function firstWhere(length, holds) {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

