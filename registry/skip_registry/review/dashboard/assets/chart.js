// The burn-down. Its scale fits the period that is shown, so that a small change in a long list can be seen.

const SERIES = [
  { choice: "", label: "skips and xfails", of: ([, xfails, skips]) => xfails + skips },
  { choice: "skips", label: "skips", of: ([, , skips]) => skips },
  { choice: "untriaged", label: "untriaged", of: ([, , , untriaged]) => untriaged },
];
const PERIODS = [["", "All"], ["365", "Year"], ["90", "90 days"], ["30", "30 days"], ["7", "Week"]];
const MARGIN = { top: 8, right: 8, bottom: 22, left: 52 };

// The value after each commit in the period, led by the value at its start and followed by today's.
function pointsIn(series, days) {
  let latest = -Infinity;
  const points = data.history.map(commit => {
    latest = Math.max(latest, Date.parse(commit[0])); // Commits' dates can run backwards.
    return { time: latest, value: series.of(commit) };
  });
  const today = Math.max(latest, Date.parse(data.today));
  const start = days ? today - days * DAY : -Infinity;
  const before = points.findLast(point => point.time <= start);
  const opening = before ? [{ time: start, value: before.value }] : [];
  return [...opening, ...points.filter(point => point.time > start), { time: today, value: points.at(-1).value }];
}

// Round values, evenly spaced, from at or below the lowest to at or above the highest.
function ticksFor(lowest, highest) {
  if (lowest === highest && lowest > 0) return [lowest - 1, lowest, lowest + 1];
  const rough = Math.max((highest - lowest) / 4, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(size => size >= rough);
  const ticks = [Math.floor(lowest / step) * step];
  while (ticks.length < 2 || ticks.at(-1) < highest) ticks.push(ticks.at(-1) + step);
  return ticks;
}

function changeInWords(points, series) {
  const [first, last] = [points[0], points.at(-1)];
  const change = last.value - first.value;
  const now = `${number(last.value)} ${series.label}`;
  if (!change) return `${now}, the same as on ${isoDay(first.time)}.`;
  return `${now}: ${change < 0 ? "down" : "up"} ${number(Math.abs(change))} since ${isoDay(first.time)}.`;
}

// Gives each point its place in a drawing of this size, and returns the height of any value.
function layOut(points, ticks, { width, height }) {
  const span = points.at(-1).time - points[0].time;
  const y = value =>
    MARGIN.top + ((ticks.at(-1) - value) / (ticks.at(-1) - ticks[0])) * (height - MARGIN.top - MARGIN.bottom);
  points.forEach((point, position) => {
    // Commits that were all made today are spread evenly.
    const share = span ? (point.time - points[0].time) / span : position / (points.length - 1);
    point.x = MARGIN.left + share * (width - MARGIN.left - MARGIN.right);
    point.y = y(point.value);
  });
  return y;
}

function plot(svg, points, readout) {
  const size = svg.getBoundingClientRect();
  const values = points.map(point => point.value);
  const ticks = ticksFor(values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b)));
  const y = layOut(points, ticks, size);
  const right = size.width - MARGIN.right;

  const scale = ticks.flatMap(tick => [
    shape("line", { x1: MARGIN.left, x2: right, y1: y(tick), y2: y(tick) }),
    shape("text", { x: MARGIN.left - 6, y: y(tick) + 4, "text-anchor": "end", class: "tick" }, number(tick)),
  ]);
  const steps = points.map(point => `H${point.x.toFixed(1)}V${point.y.toFixed(1)}`).join("");
  const marker = shape("circle", { r: 4 });
  svg.replaceChildren(
    ...scale,
    shape("text", { x: MARGIN.left, y: size.height - 4 }, isoDay(points[0].time)),
    shape("text", { x: right, y: size.height - 4, "text-anchor": "end" }, isoDay(points.at(-1).time)),
    shape("path", { d: `M${points[0].x} ${points[0].y}${steps}` }),
    marker,
  );

  let marked;
  function mark(position) {
    marked = Math.max(0, Math.min(position, points.length - 1));
    const point = points[marked];
    fill(marker, { cx: point.x, cy: point.y }, []);
    readout.textContent = `${isoDay(point.time)}: ${number(point.value)}`;
  }
  mark(points.length - 1);
  svg.onpointermove = svg.onpointerdown = event => {
    const x = event.clientX - svg.getBoundingClientRect().left;
    mark(points.findLastIndex(point => point.x <= x));
  };
  svg.onkeydown = event => mark(marked + (event.key === "ArrowRight") - (event.key === "ArrowLeft"));
}

function chartCard() {
  if (!data.history.length) {
    return card({ id: "burn-down" }, "Burn-down", null, element("p", { class: "soft" }, data.why_no_history));
  }
  const series = SERIES.find(it => it.choice === view.get("series")) ?? SERIES[0];
  const isPeriod = PERIODS.some(([days]) => days === view.get("days"));
  const points = pointsIn(series, isPeriod ? Number(view.get("days")) : 0);
  const description = "The count over time. The arrow keys step through it.";
  const svg = shape("svg", { role: "img", tabindex: 0, "aria-label": description });
  const readout = element("span", { class: "soft count", role: "status" });
  new ResizeObserver(() => svg.isConnected && plot(svg, points, readout)).observe(svg);
  const seriesSwitch = switchFor("series", "What to count", SERIES.map(it => [it.choice, it.label]));
  return card({ id: "burn-down" }, "Burn-down", switchFor("days", "Period", PERIODS),
    element("p", { id: "change" }, changeInWords(points, series)), svg,
    element("div", { class: "heading" }, seriesSwitch, readout));
}
