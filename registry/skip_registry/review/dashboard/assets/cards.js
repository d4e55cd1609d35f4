// The cards above the table. Each number in them is a link to its rows.

const sizeOf = key => selections.get(key).size;
const SYMBOLS = { "works": "✓", "falls back": "↩", "partly": "◐", "fails": "✗", "skipped": "⊘", "not tested": "?" };

function card(attributes, title, controls, ...content) {
  const heading = element("div", { class: "heading" }, element("h2", {}, title), controls);
  return element("section", attributes, heading, ...content);
}

function drawTotals() {
  const links = data.totals.map(({ label, selection }) =>
    selectionLink(selection, {}, element("b", { id: selection }, number(sizeOf(selection))), label));
  byId("totals").replaceChildren(...links);
}

function bar({ label, selection }, whole) {
  const filled = element("span", { class: "fill" });
  filled.style.width = `${(100 * sizeOf(selection)) / whole}%`;
  const size = element("span", { class: "count" }, number(sizeOf(selection)));
  const track = element("span", { class: "track" }, filled);
  return selectionLink(selection, { class: "bar" }, element("span", {}, label), size, track);
}

function causeItem(cause, blocked) {
  const about = cause.about.join(" · ");
  const issue = cause.issue && [about && " · ", issueLink(cause)];
  return element("li", {}, bar(cause, blocked), element("small", {}, about, issue));
}

function causesCard() {
  const ranking = data.rankings.find(it => it.source === view.get("causes")) ?? data.rankings[0];
  const options = data.rankings.map((it, position) => [position ? it.source : "", `In the ${it.source}`]);
  const list = element("ul");
  const more = fewAtFirst(list, ranking.causes, 6, cause => causeItem(cause, ranking.blocked));
  const controls = options.length > 1 && switchFor("causes", "Where the causes come from", options);
  const headline = element("p", { class: "headline" }, ranking.headline);
  return card({ id: "causes" }, "What to fix next", controls, headline, list, more);
}

function toned(node, support) {
  node.style.setProperty("--tone", `var(--${support.replace(" ", "-")})`);
  return node;
}

function gridCell(cell, largest) {
  if (!cell) return element("td");
  const { size, title } = selections.get(cell.selection);
  const text = cell.support ? `${SYMBOLS[cell.support]} ${number(size)}` : number(size);
  const link = selectionLink(cell.selection, { title, "aria-label": `${title}: ${number(size)}` }, text);
  if (cell.support) toned(link, cell.support);
  else link.style.setProperty("--strength", `${5 + (35 * size) / largest}%`);
  return element("td", {}, link);
}

function gridCard(grid) {
  const cells = grid.rows.flatMap(row => row.cells).filter(Boolean);
  const largest = cells.reduce((most, cell) => Math.max(most, sizeOf(cell.selection)), 1);
  const body = element("tbody");
  const more = fewAtFirst(body, grid.rows, 10, row =>
    element("tr", {}, element("th", { scope: "row" }, row.label), row.cells.map(cell => gridCell(cell, largest))));
  const headings = grid.columns.map(label => element("th", { scope: "col" }, label));
  const table = element("table", {}, element("thead", {}, element("tr", {}, element("th"), headings)), body);
  const scroll = element("div", { class: "scroll", role: "region", tabindex: 0, "aria-label": grid.title }, table);
  const supports = Object.keys(SYMBOLS).filter(support => cells.some(cell => cell.support === support));
  const legend = supports.map(support => toned(element("span", {}, `${SYMBOLS[support]} ${support}`), support));
  return card({ id: grid.id, class: "grid" }, grid.title, null,
    element("p", { class: "soft" }, grid.note), scroll, element("p", { class: "legend" }, legend), more);
}

function breakdownCard({ id, title, bars }) {
  const list = element("ul");
  const more = fewAtFirst(list, bars, 6, figure => element("li", {}, bar(figure, TABLES.listed.size)));
  return card({ id }, title, null, list, more);
}

function runItem(run) {
  const facts = [run.started, run.commit, count(run.results, "result"), run.file].filter(Boolean).join(" · ");
  const problems = run.problems.map(problem => element("p", { class: "warning" }, problem));
  return element("li", {}, element("b", {}, run.target), " ", element("span", { class: "soft" }, facts), problems);
}

function runsCard({ runs, lists, is_partial }) {
  const list = element("ul");
  const troubledFirst = [...runs.filter(run => run.problems.length), ...runs.filter(run => !run.problems.length)];
  const more = fewAtFirst(list, troubledFirst, 4, runItem);
  const verdict = is_partial ? "None so far, but the results are incomplete" : "None in these results";
  const empty = lists.filter(it => !sizeOf(it.selection)).map(it => it.label.toLowerCase()).join(", ");
  const none = empty && element("p", { class: "soft" }, `${verdict}: ${empty}.`);
  return card({ id: "runs" }, `Results read: ${count(runs.length, "run")}`, null, list, more, none);
}

function listCard({ label, selection }) {
  const SHOWN = 3;
  const rows = rowsOf(selections.get(selection));
  const items = rows.slice(0, SHOWN).map(row => element("li", {}, idCell(row), outcomeCell(row)));
  const size = selectionLink(selection, { class: "count" }, number(rows.length));
  return card({ id: selection }, label, size, element("ul", {}, items),
    rows.length > SHOWN && selectionLink(selection, {}, `See all ${number(rows.length)}`));
}
