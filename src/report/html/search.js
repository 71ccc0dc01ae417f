// Filters the thread list. A group shows if its stack matches, or with only those of its threads that do.
const search = document.getElementById("search");
const found = document.getElementById("found");
const text = (element) => element.textContent.toLowerCase();
let groups;

search.addEventListener("input", () => {
  groups ??= [...document.querySelectorAll("#threads details")].map((group) => ({
    group,
    common: text(group.querySelector("summary")) + text(group.querySelector("pre")),
    rows: [...group.querySelectorAll("li")].map((row) => ({ row, own: text(row) })),
  }));
  const wanted = search.value.trim().toLowerCase();
  let total = 0;
  for (const { group, common, rows } of groups) {
    const all = common.includes(wanted);
    const before = total;
    for (const { row, own } of rows) {
      const matches = all || own.includes(wanted);
      if (row.hidden === matches) row.hidden = !matches;
      total += matches;
    }
    group.hidden = total === before;
  }
  for (const { group } of groups) group.open = wanted !== "" && total <= 5 && !group.hidden;
  found.textContent = wanted ? `${total} found` : "";
});
