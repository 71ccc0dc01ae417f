const search = document.getElementById("search");
const found = document.getElementById("found");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const text = (element) => element.textContent.toLowerCase();
const OPENED_AT_MOST = 5;
let index;

// The end of a long list is plain text until it is needed.
function loadTheRest() {
  for (const button of all("button.rest")) button.remove();
  for (const rest of all("noscript")) rest.outerHTML = rest.textContent;
}

function buildIndex() {
  loadTheRest();
  const row = (element) => ({
    element,
    name: text(element.querySelector(".name")),
    words: text(element),
    links: all("a", element).map((link) => link.hash.slice(1)),
  });
  const group = (element) => ({
    element,
    words: text(element.querySelector("summary")) + text(element.querySelector("pre")),
    rows: all("li", element).map(row),
  });
  const entry = (element) => ({
    element,
    words: `${text(element.querySelector("summary"))} ${element.dataset.words ?? ""}`,
  });
  return { groups: all("#threads details").map(group), entries: all(".entry").map(entry) };
}

// A number is matched whole, so "holds P1" does not find P10.
function patternOf(wanted) {
  return new RegExp(wanted.replace(/[^\w\s]/g, "\\$&") + (/\d$/.test(wanted) ? "(?!\\d)" : ""));
}

// A thread matches by its name, its stack, what it holds or waits for, or the entry of one of those.
function filter() {
  const { groups, entries } = (index ??= buildIndex());
  const wanted = search.value.trim().toLowerCase();
  const pattern = patternOf(wanted);
  const isAName = groups.some(({ rows }) => rows.some(({ name }) => name === wanted));
  for (const { element, words } of entries) element.hidden = isAName || !pattern.test(words);
  const shown = new Set(entries.filter(({ element }) => !element.hidden).map(({ element }) => element.id));
  let threads = 0;
  for (const { element, words, rows } of groups) {
    const before = threads;
    const isInTheStack = pattern.test(words);
    for (const row of rows) {
      const mentionsIt = () => isInTheStack || pattern.test(row.words) || row.links.some((id) => shown.has(id));
      const matches = isAName ? row.name === wanted : mentionsIt();
      if (row.element.hidden === matches) row.element.hidden = !matches;
      threads += matches;
    }
    element.hidden = threads === before;
  }
  for (const { element } of groups) element.open = wanted !== "" && threads <= OPENED_AT_MOST && !element.hidden;
  for (const { element } of entries) element.open = wanted !== "" && shown.size === 1 && !element.hidden;
  document.body.classList.toggle("searching", wanted !== "");
  found.textContent = wanted ? `Threads: ${threads}. Pools, locks, futures and executors: ${shown.size}.` : "";
}

// A link's target may be filtered out, or in a group that is closed.
function reveal() {
  const id = location.hash.slice(1);
  if (id && !document.getElementById(id)) loadTheRest();
  const target = document.getElementById(id);
  if (!target) return;
  if (search.value) {
    search.value = "";
    filter();
  }
  const group = target.closest("details");
  if (group) group.open = true;
  target.scrollIntoView();
}

function copyStack(button) {
  getSelection().selectAllChildren(button.parentElement.querySelector("pre"));
  document.execCommand("copy");
}

search.addEventListener("input", filter);
addEventListener("hashchange", reveal);
addEventListener("beforeprint", () => {
  loadTheRest();
  for (const details of all("details")) details.open = true;
});
addEventListener("click", ({ target }) => {
  if (target.matches("button.rest")) loadTheRest();
  else if (target.matches("button")) copyStack(target);
  // A second click on the same link changes no hash.
  if (target.closest("a")?.getAttribute("href") === location.hash) reveal();
});
reveal();
