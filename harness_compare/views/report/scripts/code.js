// Code listings, and the lines in which two texts differ. A line is HTML.

const CONTEXT_LINES = 2;
const MAX_DIFF_CELLS = 4e6;

function listing(lines) {
  return element("pre", rendered(lines.join("\n")));
}

// Pairs of line numbers that the two have in common, in order.
function commonLines(first, second) {
  if (first.length * second.length > MAX_DIFF_CELLS) return [];
  const longest = Array.from(
    { length: first.length + 1 },
    () => new Uint16Array(second.length + 1),
  );
  for (let i = first.length - 1; i >= 0; i--) {
    for (let j = second.length - 1; j >= 0; j--) {
      const skipping = Math.max(longest[i + 1][j], longest[i][j + 1]);
      longest[i][j] = first[i] === second[j] ? longest[i + 1][j + 1] + 1 : skipping;
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < first.length && j < second.length;) {
    if (first[i] === second[j]) pairs.push([i++, j++]);
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

// One side: the lines that the other lacks are marked, and long stretches of the rest are cut.
function markedListing(lines, common) {
  const near = (at) => {
    const from = Math.max(0, at - CONTEXT_LINES);
    return lines.slice(from, at + CONTEXT_LINES + 1).some((_, step) => !common.has(from + step));
  };
  const shown = lines.map((line, at) => {
    if (near(at)) return element(common.has(at) ? "div" : "mark", rendered(line), "\n");
    return (at === 0 || near(at - 1)) && element("div.dim", "⋯ the same in both\n");
  });
  return element("pre.marked", shown);
}

// Each side has a title, and its lines, or null if it lacks the text.
function sideBySide(sides) {
  const texts = sides.map(({ lines }) => (lines ?? []).map((line) => rendered(line).textContent));
  const common = commonLines(...texts);
  const panes = sides.map(({ title, lines }, side) => {
    const shared = new Set(common.map((pair) => pair[side]));
    const body = lines ? markedListing(lines, shared) : element("p.dim", "It has none.");
    return element("div", element("h4", title), body);
  });
  return element("div.pair", panes);
}
