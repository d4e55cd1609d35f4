// Which selectors match a test. It follows model/selector.py, and a test compares the two.

const KNOWN = Object.fromEntries(Object.entries(data.names).map(([kind, names]) => [kind, new Set(names)]));
const GENERATED_CLASS = new RegExp(`^(.+?)(${data.names.devices.join("|").toUpperCase()})$`);

function selectorAt(columns, row) {
  const [path, ...outerNames] = columns.stems[columns.stem[row]];
  const names = columns.name[row] ? [...outerNames, columns.name[row]] : [];
  return { path, names, params: columns.params[row] ?? null, regex: columns.regex[row] ?? null };
}

const withParams = (name, params) => (params === null ? name : `${name}[${params}]`);

function selectorText({ path, names, params, regex }) {
  const text = withParams([...(path === null ? [] : [path || "./"]), ...names].join("::"), params);
  return regex === null ? text : `${text}[/${regex}/]`;
}

// Splits at the last separator. Without one, all of the text is the second part.
function splitLast(text, separator) {
  const position = text.lastIndexOf(separator);
  return [text.slice(0, Math.max(position, 0)), text.slice(position + 1)];
}

// Whether the whole text fits a pattern, in which * is any text and \* is a star.
function glob(pattern, text) {
  if (!pattern.includes("*")) return pattern === text;
  const [first, ...rest] = pattern.split(/(?<!\\)\*/).map(piece => piece.replaceAll("\\*", "*"));
  if (!rest.length) return first === text;
  const last = rest.pop();
  const end = text.length - last.length;
  let start = first.length;
  if (start > end || !text.startsWith(first) || !text.endsWith(last)) return false;
  for (const piece of rest) {
    const found = text.indexOf(piece, start);
    start = found + piece.length;
    if (found < 0 || start > end) return false;
  }
  return true;
}

// The function that torch generated a test from, then the other names of its class, as far as its name tells.
function guessOrigin(names) {
  const generated = names.length > 1 && GENERATED_CLASS.exec(names.at(-2));
  if (!generated) return [];
  const [, template, suffix] = generated;
  const [withoutDtype, dtype] = splitLast(names.at(-1), "_");
  const [functionName, device] = splitLast(KNOWN.dtypes.has(dtype) ? withoutDtype : names.at(-1), "_");
  const isPrivate = suffix === "PRIVATEUSE1" && KNOWN.devices.has(device);
  if (device.toUpperCase() !== suffix && !isPrivate) return [];
  const isOutOfTree = isPrivate || KNOWN.out_of_tree.has(device);
  return [functionName, template, ...(isOutOfTree ? [`${template}PRIVATEUSE1`, template + device.toUpperCase()] : [])];
}

// Each chain of names that a test answers to.
function spellings({ names, origin }) {
  if (!origin.length) return [names];
  const functions = [names.at(-1), origin[0]];
  if (names.length === 1) return functions.map(name => [name]);
  const classes = [names.at(-2), ...origin.slice(1)];
  return classes.flatMap(cls => functions.map(name => [...names.slice(0, -2), cls, name]));
}

function reachesInto(selector, path) {
  if (selector.path === null || selector.path === path) return true;
  const isFolder = !selector.names.length;
  if (!selector.path.includes("*")) return isFolder && (!selector.path || path.startsWith(`${selector.path}/`));
  const folders = path.split("/");
  let depths = [0];
  for (const part of selector.path.split("/")) {
    if (part === "**") {
      const shallowest = Math.min(...depths);
      depths = Array.from({ length: folders.length + 1 - shallowest }, (_, extra) => shallowest + extra);
    } else {
      depths = depths.filter(depth => depth < folders.length && glob(part, folders[depth])).map(depth => depth + 1);
    }
    if (!depths.length) return false;
  }
  return isFolder || depths.includes(folders.length);
}

// A test has `paths`: those that it may be in, or null for any. A pasted id need not start at the registry's root.
function matches(selector, naming, test) {
  if (test.paths === null ? !selector.names.length : !test.paths.some(path => reachesInto(selector, path))) {
    return false;
  }
  if (!selector.names.length) return true;
  if (naming === "keyword") return matchesAsKeyword(selector, test);
  const namesACase = selector.params !== null || selector.regex !== null;
  if (naming === "pytorch" && selector.names.length === 2 && !namesACase) return matchesAsPytorch(selector, test);
  if (namesACase && (test.params === null || !matchesCase(selector, test.params))) return false;
  const starts = selector.path === null ? test.names.keys() : [0];
  for (const start of starts) {
    for (const names of test.spellings) {
      const left = namesLeft(selector.names, names.slice(start));
      if (left === 0 || (left !== null && !namesACase)) return true;
    }
  }
  return false;
}

function matchesCase({ params: pattern, regex }, params) {
  if (regex === null) return glob(pattern, params);
  try {
    const [, ignoresCase, expression] = /^(\(\?i\))?(.*)$/s.exec(regex);
    return new RegExp(expression.replaceAll("(?P<", "(?<"), ignoresCase ? "i" : "").test(params);
  } catch {
    return true; // Only Python reads this expression. To show a row too many is better than to hide one.
  }
}

// How many names remain once every pattern has matched one in turn, or null on a mismatch.
function namesLeft(patterns, names) {
  if (patterns.length > names.length) return null;
  return patterns.every((pattern, position) => glob(pattern, names[position])) ? names.length - patterns.length : null;
}

function matchesAsKeyword(selector, test) {
  const pattern = `*${withParams(selector.names.join("::"), selector.params)}*`.toLowerCase();
  const file = splitLast(test.paths?.[0] ?? "", "/")[1];
  const words = [file, ...test.names.slice(0, -1), withParams(test.names.at(-1) ?? "", test.params)];
  return words.some(word => glob(pattern, word.toLowerCase()));
}

function matchesAsPytorch({ names: [wantedClass, wantedMethod] }, test) {
  if (test.names.length < 2) return false;
  const method = withParams(test.names.at(-1), test.params);
  const methods = [method];
  const [withoutDtype, dtype] = splitLast(method, "_");
  if (KNOWN.classic_dtypes.has(dtype)) {
    const [withoutDevice, device] = splitLast(withoutDtype, "_");
    methods.push(KNOWN.dropped_devices.has(device) ? withoutDevice : withoutDtype);
  }
  if (!methods.some(name => glob(wantedMethod, name))) return false;
  const afterLastDot = name => splitLast(name, ".")[1];
  const classes = [test.names.at(-2), ...test.origin.slice(1)];
  return classes.some(cls => glob(`${afterLastDot(wantedClass)}*`, afterLastDot(cls)));
}
