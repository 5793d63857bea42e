function addPane(model, caption) {
  const pane = new Pane(model, caption, (at) => select(model, at, { moves: false }));
  const where = (test) => [...model.boxes.keys()].filter((at) => test(model.boxes[at]));
  if (data.verification?.passed === false) pane.mark("differs", where((box) => box.comparisons?.some(isBeyond)));
  if (model.first !== undefined) pane.mark("first", [model.first]);
  pane.mark("repaired", where((box) => box.repairs));
  panes.set(model, pane);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

showSummary();
showTables();
addPane(before, `Before: ${before.title}`);
addPane(after, `After: ${after.title}${after.isCoreGraph ? " (mo's own ops)" : ""}`);
for (const pane of panes.values()) pane.showStart();
if (!selectByAddress() && before.first !== undefined) select(before, before.first);
if (selection) byId("explorer").scrollIntoView({ block: "nearest" });
listenToSearch();
listenToKeys();
addEventListener("hashchange", () => selectByAddress() || selectNothing());
byId("help").addEventListener("click", () => showLegend(!selection || byId("legend").hidden));
byId("theme").addEventListener("click", switchTheme);
