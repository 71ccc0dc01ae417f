// Runs inside a report, for scripts/browser.py. It uses the page as a reader would, and lists what is wrong.

const every = (selector) => [...document.querySelectorAll(selector)];
const isShown = (element) => element.checkVisibility();
const boxes = () => every(".graph rect").map((node) => node.getBoundingClientRect());

function nodesOverlap() {
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const all = boxes();
  return all.some((a) => all.some((b) => a !== b && meet(a, b)));
}

function anArrowIsBehindANode() {
  const all = boxes();
  const isInside = ({ x, y }) => all.some((b) => b.left + 2 < x && x < b.right - 2 && b.top + 2 < y && y < b.bottom - 2);
  return every(".graph .edge").some((edge) => {
    const steps = Array.from({ length: edge.getTotalLength() / 4 }, (_, step) => edge.getPointAtLength(4 * step));
    return steps.some((point) => isInside(point.matrixTransform(edge.getScreenCTM())));
  });
}

function type(query) {
  search.value = query;
  search.dispatchEvent(new Event("input"));
  return found.textContent.match(/\d+/g)?.map(Number);
}

function follow(link) {
  link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  dispatchEvent(new Event("hashchange"));
  return document.getElementById(link.getAttribute("href").slice(1));
}

// From the first pool of the first finding to a thread, and back to what that waits for or holds.
function linksLeadOn() {
  const first = document.querySelector('#findings a[href^="#P"]');
  if (!first) return true;
  const thread = follow(follow(first).querySelector('a[href^="#thread"]'));
  return isShown(thread) && follow(thread.querySelector("a")).open;
}

// Any search loads the ends of the long lists.
function aLinkLeadsNowhere() {
  type("");
  return every("a").some((link) => !document.getElementById(link.getAttribute("href").slice(1)));
}

function anExactNameOpensItsThread() {
  const row = document.querySelector("#threads li");
  type(row.querySelector(".name").textContent);
  return isShown(row);
}

function aStackCopiesAsJavaPrintsIt() {
  const button = every("#threads button").find(isShown);
  button.click();
  return /^(\tat [\w.$+<>]+\(.*\)\n?)+$/.test(getSelection().toString());
}

function probe(queries) {
  const lines = every("#findings > dl dd span").map((line) => line.getBoundingClientRect().left);
  const faults = {
    "nodes overlap": nodesOverlap(),
    "an arrow is behind a node": anArrowIsBehindANode(),
    "it scrolls sideways": document.documentElement.scrollWidth > innerWidth,
    "the text is a narrow column": lines.some((left) => left > innerWidth / 4),
    "it fetches something": performance.getEntriesByType("resource").length > 0,
    "it refers to a flag": document.body.innerText.includes("--all"),
    "the links do not lead on": !linksLeadOn(),
    "a link leads nowhere": aLinkLeadsNowhere(),
    "a name does not open its thread": !anExactNameOpensItsThread(),
    "a stack does not copy": !aStackCopiesAsJavaPrintsIt(),
  };
  parent.document.title = JSON.stringify({
    headline: document.querySelector("h1").textContent,
    nodes: every(".graph rect").length,
    page: getComputedStyle(document.body).backgroundColor,
    found: queries.map(type),
    faults: Object.keys(faults).filter((fault) => faults[fault]),
  });
}
