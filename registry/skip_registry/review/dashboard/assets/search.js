// Finds the rows for what was typed: a test's id, or words.

const listed = data.listed;
const tested = data.tested ?? { ids: [] };

// Texts are compared in this form, so that linalg.svd is found in test_linalg_svd and in the expression linalg\.svd.
const folded = text => text.toLowerCase().replaceAll(".", "_").replaceAll("\\", "");

const foldedSelectors = once(() =>
  listed.selectors.name.map((_, row) => folded(selectorText(selectorAt(listed.selectors, row)))));
const foldedIds = once(() => tested.ids.map(folded));

// By entry, the rows of its exceptions.
const exceptionsOf = new Map();
listed.exceptions.entry.forEach((entry, row) => {
  if (!exceptionsOf.has(entry)) exceptionsOf.set(entry, []);
  exceptionsOf.get(entry).push(row);
});

// What pytest and unittest print before an id: a worker, how far the run has come, an outcome.
const BEFORE_ID = /^(\[gw\d+\] )?(\[ *\d+%\] )?((FAILED|ERROR|PASSED|SKIPPED|XFAIL|XPASS|FAIL):? +)?/;
// An id has spaces only in its parameters. After it pytest may print a message, an outcome or another file.
const NODE_ID = /^[^\s[]+(\[.*?\])?(?=$| - | +[A-Z]{5,}| <- )/;
const NAMES_A_TEST = /\.py($|::)|^test|(^|::)Test|::test/;
// test_add (__main__.TestNN)
const UNITTEST_NAME = /^(\w+) \(([\w.]+)\)/;
// TestNN.test_add, alone or in the command that torch prints: python test/test_nn.py TestNN.test_add
const DOTTED_NAME = /(?:^|\bpython[\d.]* +(\S+\.py) +)(?:\w+\.)*([A-Z]\w*)\.(test\w*)$/;

// The id in a line that pytest or unittest printed, or null if there is none.
function findId(query) {
  const line = query.trim().replace(BEFORE_ID, "");
  const [, method, classPath] = UNITTEST_NAME.exec(line) ?? [];
  if (method) return `${classPath.split(".").findLast(name => name !== method)}::${method}`;
  const dotted = DOTTED_NAME.exec(line);
  if (dotted) return dotted.slice(1).filter(Boolean).join("::");
  const id = NODE_ID.exec(line)?.[0];
  return id && NAMES_A_TEST.test(id) ? id.replace(/^\.\//, "") : null;
}

const isEndOf = (end, path) => path === end || path.endsWith(`/${end}`);

// pytest prints paths from the working directory, which can be above or below the registry's root.
function possiblePaths(path) {
  const known = new Set([...listed.selectors.stems, ...listed.exceptions.stems].map(stem => stem[0]));
  if (known.has(path)) return [path];
  const inner = path.replace(/^(\.\.\/)+/, "");
  const files = [...known].filter(it => it && (isEndOf(inner, it) || isEndOf(it, inner)));
  return [path, ...files];
}

function parseTest(id) {
  const [, head, params = null] = /^(.*?)(?:\[(.*)\])?$/s.exec(id);
  const names = head.split("::");
  const path = /\/|\.py$/.test(names[0]) ? names.shift().replaceAll("\\", "/") : null;
  const tail = withParams(names.join("::"), params);
  const row = tested.ids.findIndex(it => it === id || it.endsWith(`::${tail}`));
  const origin = row >= 0 ? tested.origins[tested.origin[row]] : guessOrigin(names);
  const test = { paths: path === null ? null : possiblePaths(path), path, tail, names, params, origin };
  return { ...test, spellings: spellings(test) };
}

// A word as it was typed, and as a test's name would have it if it is an op: `aten::cumsum.out` is cumsum.
function formsOf(word) {
  const op = word.replace(/^(torch\.ops\.)?(aten|prims)(::|\.)|^torch\./, "");
  const withoutOverload = op.replace(/\.(default|out|tensor|scalar|dim|\w+_out)$/, "");
  return [...new Set([word, withoutOverload].map(folded))].filter(Boolean);
}

class Search {
  constructor(query) {
    const id = findId(query);
    this.test = id && parseTest(id);
    this.words = (id ?? query).toLowerCase().split(/\s+/).filter(Boolean).map(formsOf);
    this.inEntry = this.wordsIn(listed.entries, entry =>
      [entry.action, entry.where, entry.signature, entry.reason, entry.issue, entry.owner, entry.expires, entry.file]);
    this.inOutcome = this.wordsIn(tested.outcomes ?? [], outcomes => outcomes.flat());
  }

  // Many rows share an entry or an outcome, so each of those is searched once. For each word, which of them have it.
  wordsIn(shared, textsOf) {
    const texts = this.words.length ? shared.map(it => folded(textsOf(it).join("\n"))) : [];
    return this.words.map(forms => texts.map(text => forms.some(form => text.includes(form))));
  }

  hasWords(ownText, inShared, shared) {
    return this.words.every((forms, word) => inShared[word][shared] || forms.some(form => ownText.includes(form)));
  }

  findsListed(row) {
    if (!this.words.length) return true;
    const entry = listed.selectors.entry[row];
    if (this.hasWords(foldedSelectors()[row], this.inEntry, entry)) return true;
    return Boolean(this.test) && matches(selectorAt(listed.selectors, row), listed.entries[entry].naming, this.test);
  }

  findsTested(row) {
    if (!this.words.length || this.hasWords(foldedIds()[row], this.inOutcome, tested.outcome[row])) return true;
    if (!this.test || !tested.ids[row].endsWith(`::${this.test.tail}`)) return false;
    const path = tested.ids[row].split("::")[0];
    return this.test.path === null || isEndOf(path, this.test.path) || isEndOf(this.test.path, path);
  }

  // Whether the entry has the test that was pasted under its `except`.
  isExceptedFrom(entry) {
    const exceptions = (this.test && exceptionsOf.get(entry)) || [];
    return exceptions.some(row => matches(selectorAt(listed.exceptions, row), "pytest", this.test));
  }
}
