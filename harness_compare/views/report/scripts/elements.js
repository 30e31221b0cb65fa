// Building and finding elements.

const one = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const present = (children) => children.flat(Infinity).filter(Boolean);

// `kind` is a tag with its classes, as in "p.dim". A string among the children is text.
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

// Only for HTML from the templates, which have escaped it.
function rendered(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

// What a click does follows from `data`: see main.js.
function button(kind, data, ...children) {
  const made = element(kind, children);
  Object.assign(made.dataset, data);
  return made;
}

// Its content is built when it is first opened.
function folded(summary, content, open = false) {
  const made = element("details", element("summary", summary));
  const build = () => made.children.length > 1 || made.append(...present([content()]));
  made.addEventListener("toggle", build);
  if (open) build();
  return Object.assign(made, { open });
}

// A name comes from a results file, so it may hold anything.
function quoted(word) {
  return /^[\w+.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

function command(start, names = []) {
  const text = [start, ...names.map(quoted)].join(" ");
  const code = element("code", text);
  const copy = element("button", "Copy");
  copy.onclick = async () => {
    getSelection().selectAllChildren(code);
    // Where the clipboard is closed to the page, the selection is still there to copy.
    const written = navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    copy.textContent = (await written) ? "Copied" : "Selected";
  };
  return element("div.command", code, copy);
}
