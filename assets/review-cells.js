// Corrections. The server works out the suggested values and checks the typed ones, as it stores them.
(() => {
  const byId = (id) => document.getElementById(id);
  const said = (text) => text.trim() || "blank";
  let shown = null;

  function canAccept() {
    const { lines } = mdv.target();
    const suggests = lines.length > 1 ? mdv.findings.open()?.suggests : mdv.subject.suggestion.length;
    return Boolean(suggests) && lines.some((line) => !mdv.ledger.cells(line).size);
  }

  // `how` is "suggested", "typed", "blank", or "none" to take corrections back.
  mdv.correct = (how) => {
    const value = how === "typed" ? byId("new-value").value : "";
    byId("correct").open = false;
    if (!mdv.subject || (how === "suggested" && !canAccept()) || (how === "typed" && !value.trim())) return;
    mdv.set("message", { hidden: true });
    const about = { how: how === "blank" ? "typed" : how, column: byId("corrected-column").value, results: mdv.page.results };
    mdv.review(mdv.target(), "correction", value, about);
    byId("new-value").value = "";
  };

  mdv.typeCorrection = () => ((byId("correct").open = true), byId("new-value").focus(), byId("new-value").select());
  addEventListener("click", ({ target }) => target.id === "corrected" && setTimeout(() => byId("correct").open && mdv.typeCorrection()));
  mdv.listenTo("new-value", { submit: () => mdv.correct("typed") });

  mdv.showCorrections = () => {
    const { subject } = mdv;
    const target = mdv.target();
    const [many, columns] = [target.lines.length > 1, byId("corrected-column")];
    const [written, made] = [new Map(subject.cells), mdv.ledger.cells(subject.line)];
    if (shown?.line !== subject.line) [byId("correct").open, byId("new-value").value] = [false, ""];
    if (shown !== subject || !columns.length) columns.replaceChildren(...subject.cells.map(([name]) => new Option("", name)));
    shown = subject;
    const change = ([name, text]) => `${name}: ${said(written.get(name) ?? "")}${text === undefined ? "" : ` → ${said(text)}`}`;
    for (const option of columns.options) mdv.write(option, many ? option.value : change([option.value, made.get(option.value)]));

    const brief = (cells) => (cells.length > 1 ? `${cells.length} cells` : said(cells[0][1]));
    mdv.write(byId("accept"), !canAccept() ? "" : many ? "Accept all" : `Accept ${brief(subject.suggestion)}`);
    byId("accept").title = `${many ? "Each row's suggested correction. Here, " : "Correct "}${subject.suggestion.map(change).join("; ") || "none"} (A)`;
    const corrected = target.lines.filter((line) => mdv.ledger.cells(line).size).length;
    mdv.write(byId("corrected"), !corrected ? "Correct…" : many ? `${corrected.toLocaleString("en")} corrected` : `Corrected: ${brief([...made])}`);
    byId("corrected").classList.toggle("made", corrected > 0);
    mdv.write(byId("save-cell"), many ? `Save for all ${target.name}` : "Save");
    byId("uncorrect").hidden = !corrected;
    mdv.write(byId("correcting"), many ? `One value for all ${target.name}` : `Correct ${target.name}`);
  };
})();
