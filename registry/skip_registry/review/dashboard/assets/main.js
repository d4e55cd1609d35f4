// Draws the page, and draws it again whenever its address changes.

// The cards that depend on a choice. One is replaced only when that changes, so that an opened list stays open.
const CHOOSING_CARDS = [
  { id: "causes", choices: ["causes"], draw: causesCard },
  { id: "burn-down", choices: ["days", "series"], draw: chartCard },
];

function drawCards() {
  const [firstGrid, ...otherGrids] = data.grids.map(gridCard);
  const breakdowns = data.breakdowns.filter(it => it.bars.length).map(breakdownCard);
  drawTotals();
  fill(byId("lead"), {}, [element("section", { id: "causes" }), firstGrid]);
  fill(byId("trends"), {}, [element("section", { id: "burn-down" }), breakdowns, otherGrids]);
  if (data.results) {
    const lists = data.results.lists.filter(it => sizeOf(it.selection));
    fill(byId("results"), {}, [runsCard(data.results), lists.map(listCard)]);
  }
}

function drawView() {
  for (const it of CHOOSING_CARDS) {
    const chosen = it.choices.map(view.get).join("\n");
    if (it.drawnFor !== chosen) byId(it.id).replaceWith(it.draw());
    it.drawnFor = chosen;
  }
  if (byId("search").value !== view.get("q")) byId("search").value = view.get("q");
  drawTable();
  for (const link of document.querySelectorAll("a[data-changes]")) {
    link.href = view.with(JSON.parse(link.dataset.changes));
  }
}

function go(changes, { replace = false } = {}) {
  if (replace) history.replaceState(null, "", view.with(changes));
  else history.pushState(null, "", view.with(changes));
  drawView();
}

function scrollToRows() {
  byId("rows").scrollIntoView();
  byId("rows-title").focus({ preventScroll: true });
}

function followLink(event) {
  const link = event.target.closest("a[data-changes]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const section = link.closest("section")?.id;
  go(JSON.parse(link.dataset.changes));
  if (link.dataset.selection) {
    scrollToRows();
  } else if (!link.isConnected) {
    // The link was drawn anew. Someone who uses a keyboard should still be at it.
    [...byId(section).querySelectorAll("a")].find(it => it.textContent === link.textContent)?.focus();
  }
}

// One search is one step for Back, however many keys it took.
let isTyping = false;

byId("search").addEventListener("input", event => {
  go({ q: event.target.value, page: "" }, { replace: isTyping });
  isTyping = true;
});
byId("search").addEventListener("blur", () => (isTyping = false));
byId("back").addEventListener("click", () => go({ page: currentPage() - 1 }));
byId("next").addEventListener("click", () => go({ page: currentPage() + 1 }));
byId("to-search").addEventListener("click", event => {
  event.preventDefault();
  scrollToRows();
  byId("search").focus();
});
document.addEventListener("click", followLink);
addEventListener("popstate", () => {
  isTyping = false;
  drawView();
});

drawCards();
drawView();
if (view.get("show") || view.get("q")) scrollToRows();
