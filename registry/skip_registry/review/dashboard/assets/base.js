// The page's data, its address, and helpers for building elements.
"use strict";

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const selections = new Map(Object.entries(data.selections));
const DAY = 86400000;

const number = value => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const isoDay = time => new Date(time).toISOString().slice(0, 10);

// Strings become text nodes, so nothing from a registry or from results is ever parsed as HTML.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) node.append(child);
  }
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const small = text => text && element("small", {}, text);

// Remembers what a function of no arguments gave, so that large tables are made only if they are needed.
function once(make) {
  let value;
  return () => (value ??= make());
}

// All that the reader has chosen is in the address. So Back, Reload and a pasted link all show the same view.
const view = {
  get(name) {
    return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
  },

  // The address of the present view with some choices changed. An empty choice is the default, and is left out.
  with(changes) {
    const choices = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value) choices.set(name, value);
      else choices.delete(name);
    }
    return `#${choices}`;
  },
};

// A link that changes some choices. Others may change before it is followed, so main.js keeps its address current.
function choiceLink(changes, attributes, ...children) {
  const destination = { href: view.with(changes), "data-changes": JSON.stringify(changes) };
  return element("a", { ...destination, ...attributes }, ...children);
}

// A link to just the rows of one selection.
function selectionLink(key, attributes, ...children) {
  const changes = { show: key, table: "", q: "", page: "" };
  return choiceLink(changes, { "data-selection": key, ...attributes }, ...children);
}

// Links for the values of one choice, as pairs of value and label. The first is the default.
function switchFor(name, label, options) {
  const current = options.some(([value]) => value === view.get(name)) ? view.get(name) : options[0][0];
  const links = options.map(([value, text]) =>
    choiceLink({ [name]: value }, { "aria-current": value === current ? "true" : undefined }, text));
  return element("nav", { class: "switch", "aria-label": label }, links);
}

// Puts the first few items in the parent, and returns a button that adds more until all are there.
function fewAtFirst(parent, items, first, draw) {
  const BATCH = 500;
  const button = element("button", { class: "more" });
  let shown = 0;

  function add(howMany) {
    parent.append(...items.slice(shown, shown + howMany).map(draw));
    shown += howMany;
    const left = items.length - shown;
    button.hidden = left <= 0;
    button.textContent = left > BATCH ? `Show ${BATCH} more of ${number(left)}` : `Show ${number(left)} more`;
  }

  // A button would take as much room as one more item.
  add(items.length === first + 1 ? items.length : first);
  button.addEventListener("click", () => add(BATCH));
  return button;
}

function issueLink({ issue, is_link }) {
  return is_link ? element("a", { href: issue, rel: "noreferrer" }, issue) : issue;
}
