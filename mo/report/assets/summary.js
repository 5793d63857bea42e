// The top of the page: what was converted, how, and whether it holds.
function showTotals() {
  const figure = (name, text, className = "") =>
    byId("totals").append(html("div", "", html("dt", "", name), html("dd", className, text)));
  const both = (measure) => `${measure(before)} → ${measure(after)}`;
  const fileSize = ({ files }) => (files.length ? byteSize(files.reduce((sum, [, size]) => sum + size, 0)) : "in memory");
  figure("Ops", both(({ totals }) => totals.ops));
  figure("Parameters", both(({ totals }) => compact(totals.parameters)));
  figure("FLOPs", both(({ totals }) => compact(totals.flops)));
  figure("Weights", both(({ totals }) => byteSize(totals.weights)));
  figure("Files", both(fileSize));
  if (!data.verification) figure("Verification", "not verified", "faint");
  else figure("Verification", ...(data.verification.passed ? ["matches", "good"] : ["differs", "bad"]));
}

function showHeader() {
  byId("name").textContent = data.name;
  document.title = `${data.name}: mo report`;
  const isDynamic = after.terminals("input").some((at) => /[^\d,[\]]/.test(after.boxes[at].outputs[0].shape));
  const caveat = isDynamic ? " FLOPs count a dynamic axis as 1." : "";
  byId("subtitle").textContent = `${before.title} to ${after.title}, by mo ${data.version}.${caveat}`;
}

function showInterface() {
  const tensorOf = (box) => box.outputs[0] ?? box.inputs[0];
  const rows = ["input", "output"].flatMap((role) =>
    after.terminals(role).map((at) => {
      const box = after.boxes[at];
      const source = box.sources.map((twin) => before.boxes[twin]).find((twin) => twin.role === role);
      const name = role === "output" && box.op === "Output" ? box.name : tensorOf(box).name;
      const type = html("code", "whole", typeOf(tensorOf(box)));
      const isReshaped = source && tensorOf(source).shape !== tensorOf(box).shape.replace(/[a-z_][^,\]]*/gi, "?");
      const was = isReshaped ? html("span", "faint", `source: ${typeOf(tensorOf(source))}`) : "";
      return [html("span", "faint whole", role), link(after, at, name), type, was];
    }),
  );
  byId("interface").append(table([], rows));
}

function showOptions() {
  for (const { flag, value, trace } of data.settings) {
    const at = after.boxes.findIndex((box) => box.flags.includes(trace));
    byId("options").append(html("p", "", html("code", "", at < 0 ? flag : link(after, at, flag), ` ${value}`)));
  }
  if (!data.settings.length) byId("options").append(html("p", "faint", "The defaults."));
  const types = after.weightTypes.map(([type, size]) => `${type} (${byteSize(size)})`);
  if (types.length) byId("options").append(html("p", "", html("span", "faint", "Stored as "), types.join(", ")));
}

function showNotes() {
  const note = (className, ...parts) => byId("notes").append(html("p", className, ...parts));
  const found = data.verification;
  if (!found) note("faint", "Not verified. Add --verify to compare with the source.");
  else note(found.passed ? "good" : "bad", found.text.split("\n")[0]);
  if (before.first !== undefined) note("bad", "It first differs at ", link(before, before.first, firstTensor), ".");
  for (const line of found?.text.split("\n") ?? []) {
    if (/^(Cause|Not proved): /.test(line)) note(line.startsWith("Cause") ? "bad" : "warn", line);
  }
  for (const line of data.repairs.lines) note("warn", `Repair: ${line}`);
  const repaired = unique(data.repairs.boxes.map(([at]) => at));
  if (repaired.length) byId("notes").append(disclosure(plural(repaired.length, "repaired node"), () => links(after, repaired)));
  for (const text of data.warnings) note("warn", `Warning: ${text}`);
  if (!data.warnings.length) note("faint", "No warnings.");
  if (after.isCoreGraph) note("faint", `"After" is the graph that the ${after.title} writer was given, not its file.`);
}

function showSummary() {
  showHeader();
  showTotals();
  showInterface();
  showOptions();
  showNotes();
}
