// Finds the rows for what was typed: a test's id, or words.

const listed = data.listed;
const tested = data.tested ?? { ids: [] };

const listedTexts = once(() => listed.selectors.name.map((_, row) => selectorText(selectorAt(listed.selectors, row))));
const lowerListedTexts = once(() => listedTexts().map(text => text.toLowerCase()));
const lowerTestedIds = once(() => tested.ids.map(id => id.toLowerCase()));

// By entry, the rows of its exceptions.
const exceptionsOf = new Map();
listed.exceptions.entry.forEach((entry, row) => {
  if (!exceptionsOf.has(entry)) exceptionsOf.set(entry, []);
  exceptionsOf.get(entry).push(row);
});

// The id in a line that pytest or unittest printed, or null if there is none.
function findId(query) {
  const line = query.trim().replace(/^(\[gw\d+\] )?(\[ *\d+%\] )?((FAILED|ERROR|PASSED|SKIPPED|XFAIL|XPASS|FAIL):? +)?/, "");
  const fromUnittest = /^(\w+) \(([\w.]+)\)/.exec(line);
  if (fromUnittest) {
    const [, method, dotted] = fromUnittest;
    return `${dotted.split(".").findLast(name => name !== method)}::${method}`;
  }
  const dotted = /(?:^|\bpython[\d.]* +(\S+\.py) +)(?:\w+\.)*([A-Z]\w*)\.(test\w*)$/.exec(line);
  if (dotted) return dotted.slice(1).filter(Boolean).join("::");
  // After the id pytest may print an outcome or a message. Only its parameters can hold spaces.
  const id = /^[^\s[]+(\[.*?\](?=$| - | +[A-Z]{5,}| <- ))?(?=$| - | +[A-Z]{5,}| <- )/.exec(line)?.[0];
  return id && /\.py($|::)|^test|(^|::)Test|::test/.test(id) ? id.replace(/^\.\//, "") : null;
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

// The ways in which a word can be written in a test's name: `linalg.svd` is linalg_svd, and `aten::cumsum` is cumsum.
function formsOf(word) {
  const op = word.replace(/^(torch\.ops\.)?(aten|prims)(::|\.)|^torch\./, "");
  const withoutOverload = op.replace(/\.(default|out|tensor|scalar|dim|\w+_out)$/, "");
  return [...new Set([word, withoutOverload, withoutOverload.replaceAll(".", "_")])].filter(Boolean);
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
    const texts = this.words.length ? shared.map(it => textsOf(it).join("\n").toLowerCase()) : [];
    return this.words.map(forms => texts.map(text => forms.some(form => text.includes(form))));
  }

  hasWords(ownText, inShared, shared) {
    return this.words.every((forms, word) => inShared[word][shared] || forms.some(form => ownText.includes(form)));
  }

  findsListed(row) {
    if (!this.words.length) return true;
    const entry = listed.selectors.entry[row];
    if (this.hasWords(lowerListedTexts()[row], this.inEntry, entry)) return true;
    return Boolean(this.test) && matches(selectorAt(listed.selectors, row), listed.entries[entry].naming, this.test);
  }

  findsTested(row) {
    if (!this.words.length || this.hasWords(lowerTestedIds()[row], this.inOutcome, tested.outcome[row])) return true;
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
