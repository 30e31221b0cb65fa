// All that the reader has picked lives in the URL's fragment, and nowhere else.

// Whatever names nothing in this report is dropped.
function picked() {
  const given = new URLSearchParams(location.hash.slice(1));
  const known = (key, names) => (names.has(given.get(key)) ? given.get(key) : "");
  const needs = (given.get("needs") ?? "").split(",");
  const [cell, probe] = [known("cell", CONFIGURATIONS), known("probe", NEEDS)];
  return {
    needs: [...NEEDS.keys()].filter((need) => needs.includes(need)),
    cell: probe && cell,
    probe: cell && probe,
    a: known("a", CONFIGURATIONS),
    b: known("b", CONFIGURATIONS),
  };
}

function pick(change) {
  const filled = Object.entries({ ...picked(), ...change }).filter(([, value]) => value.length);
  const fragment = `#${new URLSearchParams(filled)}`.replaceAll("%2C", ",");
  if (fragment === (location.hash || "#")) return;
  // An assignment to the hash would scroll to the top when it is empty.
  history.pushState(null, "", fragment);
  dispatchEvent(new PopStateEvent("popstate"));
}
