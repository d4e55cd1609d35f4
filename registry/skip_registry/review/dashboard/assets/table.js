// The table at the foot of the page: the rows that the address selects, searched, sorted and in pages.

const PAGE_SIZE = 100;
const entryAt = row => listed.entries[listed.selectors.entry[row]];
const outcomesAt = row => tested.outcomes[tested.outcome[row]];

function selectorCell(row, search) {
  const entry = listed.selectors.entry[row];
  const exceptions = exceptionsOf.get(entry) ?? [];
  return [
    element("code", {}, selectorText(selectorAt(listed.selectors, row))),
    small(`${entryAt(row).file}:${listed.selectors.line[row]}`),
    search.isExceptedFrom(entry) && element("p", { class: "warning" }, "Doesn't apply: the test is under except."),
    exceptions.length > 0 && exceptionList(exceptions),
  ];
}

// An entry can have thousands of exceptions, so a long list is drawn only when it is opened.
function exceptionList(rows) {
  const text = row => selectorText(selectorAt(listed.exceptions, row));
  if (rows.length <= 3) return small(`except ${rows.map(text).join(", ")}`);
  const summary = element("summary", { class: "soft" }, `except ${count(rows.length, "selector")}`);
  const details = element("details", {}, summary);
  details.addEventListener("toggle", () => {
    const list = element("div");
    details.append(list, fewAtFirst(list, rows, 20, row => element("code", {}, text(row))));
  }, { once: true });
  return details;
}

function actionCell(row) {
  const { action, where, signature } = entryAt(row);
  return [action, small(where), signature && small(`expects ${signature}`)];
}

function reasonCell(row) {
  const entry = entryAt(row);
  const hasExpired = entry.expires < data.today;
  return [
    entry.reason,
    entry.issue && element("small", {}, issueLink(entry)),
    entry.expires && element("small", { class: hasExpired ? "warning" : undefined },
      `${hasExpired ? "expired" : "expires"} ${entry.expires}`),
  ];
}

function sinceCell(row) {
  const days = listed.days[row];
  return days === null ? [] : [isoDay(Date.parse(data.today) - days * DAY), small(count(days, "day"))];
}

const ownerCell = row => entryAt(row).owner;
const idCell = row => element("code", {}, tested.ids[row]);

function outcomeCell(row) {
  return outcomesAt(row).map(([target, what, detail]) => element("div", {}, `${what} on ${target}`, small(detail)));
}

const TABLES = {
  listed: {
    title: "Listed selectors",
    size: listed.selectors.name.length,
    finds: (search, row) => search.findsListed(row),
    columns: [
      { name: "test", label: "Test", cell: selectorCell, key: row => foldedSelectors()[row] },
      { name: "action", label: "Action", cell: actionCell, key: row => entryAt(row).action },
      { name: "reason", label: "Reason", cell: reasonCell, key: row => entryAt(row).reason.toLowerCase() },
      { name: "owner", label: "Owner", cell: ownerCell, key: row => entryAt(row).owner.toLowerCase() },
      { name: "since", label: "Since", cell: sinceCell, key: row => -(listed.days[row] ?? -1) },
    ],
  },
  tested: {
    title: "Tests in the results",
    size: tested.ids.length,
    finds: (search, row) => search.findsTested(row),
    columns: [
      { name: "test", label: "Test", cell: idCell, key: row => foldedIds()[row] },
      { name: "outcome", label: "Outcome", cell: outcomeCell, key: row => outcomesAt(row)[0]?.[1] ?? "" },
    ],
  },
};

function rowsOf({ spans }) {
  const rows = [];
  for (let position = 0; position < spans.length; position += 2) {
    for (let row = spans[position]; row < spans[position + 1]; row++) rows.push(row);
  }
  return rows;
}

function foundRows(table, selection, search) {
  return rowsOf(selection ?? { spans: [0, table.size] }).filter(row => table.finds(search, row));
}

// A leading minus in `order` turns it round. Rows that tie stay in the registry's order.
function sortedRows(rows, table, order) {
  const column = table.columns.find(it => it.name === order.replace(/^-/, ""));
  if (!column) return rows;
  const sign = order.startsWith("-") ? -1 : 1;
  const keyed = rows.map(row => ({ row, key: column.key(row) }));
  keyed.sort((first, second) => sign * ((first.key > second.key) - (first.key < second.key)));
  return keyed.map(it => it.row);
}

// Turning a page repeats neither the search nor the sort.
let lastFound = {};

function currentRows() {
  const choices = ["show", "table", "q", "sort"].map(view.get).join("\n");
  if (lastFound.choices !== choices) {
    const selection = selections.get(view.get("show"));
    const name = selection?.table ?? (view.get("table") === "tested" && data.tested ? "tested" : "listed");
    const search = new Search(view.get("q"));
    const rows = sortedRows(foundRows(TABLES[name], selection, search), TABLES[name], view.get("sort"));
    lastFound = { choices, name, selection, search, rows };
  }
  return lastFound;
}

function headingCell({ name, label }) {
  const direction = { [name]: "ascending", [`-${name}`]: "descending" }[view.get("sort")];
  const link = choiceLink({ sort: direction === "ascending" ? `-${name}` : name, page: "" }, {}, label);
  return element("th", { class: name, scope: "col", "aria-sort": direction }, link);
}

function tableRow(table, row, search) {
  const cells = table.columns.map(({ name, label, cell }) =>
    element("td", { class: name, "data-label": label }, cell(row, search)));
  return element("tr", {}, cells);
}

function currentPage() {
  const pages = Math.ceil(currentRows().rows.length / PAGE_SIZE);
  return Math.max(1, Math.min(parseInt(view.get("page")) || 1, pages));
}

function drawTable() {
  const { name, selection, search, rows } = currentRows();
  const table = TABLES[name];
  const start = (currentPage() - 1) * PAGE_SIZE;
  const page = rows.slice(start, start + PAGE_SIZE);

  byId("tests").tHead.replaceChildren(element("tr", {}, table.columns.map(headingCell)));
  byId("tests").tBodies[0].replaceChildren(...page.map(row => tableRow(table, row, search)));

  const nothing = view.get("q") ? "No match" : "None";
  const range = `${number(start + 1)}–${number(start + page.length)} of ${number(rows.length)}`;
  byId("status").textContent = page.length ? range : nothing;
  byId("back").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= rows.length;
  byId("rows-title").textContent = selection?.title ?? table.title;
  drawWaysOut(name, selection, search, rows.length);
}

// Links to the whole tables, and a word on what the search finds outside the rows that are shown.
function drawWaysOut(shownTable, selection, search, shown) {
  const links = [];
  const hints = [];
  if (view.get("show") && !selection) hints.push("What this link pointed to is no longer on the page. ");
  for (const name of data.tested ? ["listed", "tested"] : ["listed"]) {
    const table = TABLES[name];
    const changes = { show: "", table: name === "listed" ? "" : name, page: "" };
    const isShown = name === shownTable && !selection;
    const title = table.title.toLowerCase();
    links.push(choiceLink(changes, { "aria-current": isShown ? "true" : undefined }, `All ${title}`));
    const found = view.get("q") && !isShown ? foundRows(table, undefined, search).length : 0;
    if (found > (name === shownTable ? shown : 0)) {
      hints.push(choiceLink(changes, {}, `${number(found)} found in all ${title}`), ". ");
    }
  }
  byId("tables").replaceChildren(...(links.length > 1 || selection ? links : []));
  byId("elsewhere").replaceChildren(...hints);
}
