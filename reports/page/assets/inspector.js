// The panel beside the diagram: the chosen event, its line of the script, and the broker's queues.

const LINES_AROUND = 4;
const MOST_STAYS = 12;

function inspect(trace, seq, key) {
  const sections = seq === 0
    ? [element("section", "muted", "Choose an event to see its line of the script and the broker's queues.")]
    : [eventSection(trace, seq), trace.line(seq) > 0 && scriptSection(trace, seq), queuesSection(trace, seq, key || trace.keyOf(seq))];
  byId("inspector").replaceChildren(...sections.filter(Boolean));
}

function eventSection(trace, seq) {
  const cause = trace.cause(seq);
  const told = (event) => `${trace.actor(event)} ${trace.sentence(event)}`.trim();
  return element("section", "",
    element("h3", "", [trace.kind(seq), `${(trace.time[seq] / SECOND).toFixed(6)}s`, `event ${number(seq)}`].join(" · ")),
    element("p", `sentence ${trace.tone(seq)}`, told(seq)),
    trace.detail(seq) && element("p", "detail", trace.detail(seq)),
    trace.line(seq) === 0 && trace.where(seq) && element("p", "detail", trace.where(seq)),
    cause > 0 && element("p", "muted", `${duration(trace.time[seq] - trace.time[cause])} after `, linkTo(cause, told(cause))));
}

function scriptSection(trace, seq) {
  const { first, lines } = trace.script;
  const current = trace.line(seq) - first;
  const from = Math.max(current - LINES_AROUND, 0);
  const listing = element("div", "listing", ...lines.slice(from, current + LINES_AROUND + 1).map((text, i) =>
    element("div", from + i === current ? "current" : "", element("span", "muted", String(first + from + i)), element("span", "", text))));
  return element("section", "", element("h3", "", trace.where(seq)), listing);
}

/** Lists the first few records of each queue, and always those of the key. */
function queuesSection(trace, seq, key) {
  const queues = trace.queuesAfter(seq).map(({ name, stays }) => {
    const listed = stays.filter((stay, i) => i < MOST_STAYS || stay.key === key).slice(0, 2 * MOST_STAYS);
    return element("div", stays.length > 0 ? "queue" : "queue muted",
      element("h4", "", element("span", "", name), element("span", "figure", number(stays.length))),
      ...listed.map((stay) => element("div", "stay", linkTo(stay.from, stay.key), element("span", "muted", stay.text))),
      listed.length < stays.length && element("p", "muted", `and ${number(stays.length - listed.length)} more`));
  });
  return element("section", "", element("h3", "", "In the broker after this event"), ...queues);
}

