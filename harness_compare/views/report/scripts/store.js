// The page's data. What is large is packed, and known by its number.

const DATA = JSON.parse(one("#data").textContent);
const CONFIGURATIONS = new Map(DATA.configurations.map((each) => [each.name, each]));
const NEEDS = new Map(DATA.needs.map((each) => [each.name, each]));
const unpacked = new Map();

function unpack(number) {
  if (!unpacked.has(number)) {
    const bytes = Uint8Array.from(atob(DATA.packed[number]), (byte) => byte.charCodeAt(0));
    const text = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(number, new Response(text).json());
  }
  return unpacked.get(number);
}
