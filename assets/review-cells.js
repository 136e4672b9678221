// Corrections. The server works out the suggested values and checks the typed ones, as it stores them.
(() => {
  const { byId } = mdv;
  const LONGEST_NUMBER = 8;
  const said = (text) => text.trim() || "blank";
  let form = null; // What the open form corrects. It stays with its rows whatever the page does meanwhile.

  // Short enough for a button.
  function rounded(text) {
    const digits = Math.max(3, String(Math.trunc(Math.abs(text))).length);
    const long = text.length > LONGEST_NUMBER && text.includes(".") && Number.isFinite(+text);
    return long ? `≈ ${(+text).toLocaleString("en", { maximumSignificantDigits: Math.min(digits, 21) })}` : said(text);
  }
  const brief = (cells) => (cells.length > 1 ? `${cells.length} cells` : rounded(cells[0][1]));
  const change = (subject, [name, text]) => `${name}: ${said(new Map(subject.cells).get(name) ?? "")}${text === undefined ? "" : ` → ${said(text)}`}`;

  // Corrections that are not saved yet count too, though only the server can say what they hold.
  function correctedIn({ lines }) {
    const decided = mdv.ledger.decided();
    return lines.filter((line) => decided.get(line) === "corrected").length;
  }

  function canAccept() {
    const target = mdv.target();
    const suggests = target.whole ? mdv.findings.open()?.suggests : mdv.subject.suggestion.length;
    return Boolean(suggests) && correctedIn(target) < target.lines.length;
  }

  function send(target, value, about) {
    mdv.set("message", { hidden: true });
    mdv.review(target, "correction", value, about);
  }

  // `how` is "suggested", "typed", "blank", or "none" to take corrections back.
  mdv.correct = (how) => {
    const value = how === "typed" ? byId("new-value").value : "";
    byId("correct").open = false;
    if (how === "suggested") return mdv.subject && canAccept() && send(mdv.target(), "", { how, results: mdv.page.results });
    if (!form || (how === "typed" && !value.trim())) return;
    send(form.targets[form.scope], value, { how: how === "blank" ? "typed" : how, column: form.column });
  };

  // A typed value is for the row on screen, even if its whole finding is selected, unless the form is told otherwise.
  mdv.typeCorrection = () => {
    const { subject } = mdv;
    if (!subject) return;
    const whole = mdv.target(true);
    const targets = [mdv.target(false), ...(whole.lines.length > 1 ? [whole] : [])];
    form = { subject, targets, scope: 0, column: form?.subject.line === subject.line ? form.column : subject.cells[0][0] };
    byId("new-value").value = "";
    openForm();
    byId("new-value").focus();
  };

  function openForm() {
    form.popup = byId("correct");
    form.popup.open = true;
    byId("corrected-column").replaceChildren(...form.subject.cells.map(([name]) => new Option("", name, false, name === form.column)));
    const scopes = form.targets.map(({ name, whole }, at) => new Option(whole ? `All ${name} of the finding` : name, at, false, at === form.scope));
    byId("corrected-rows").replaceChildren(...scopes);
    byId("corrected-rows").disabled = scopes.length < 2;
    showForm();
  }

  function showForm() {
    const [target, made] = [form.targets[form.scope], mdv.ledger.cells(form.subject.line)];
    for (const option of byId("corrected-column").options) mdv.write(option, target.whole ? option.value : change(form.subject, [option.value, made.get(option.value)]));
    byId("uncorrect").hidden = !correctedIn(target);
  }

  addEventListener("click", (event) => event.target.id === "corrected" && !byId("correct").open && (event.preventDefault(), mdv.typeCorrection()));
  addEventListener("change", ({ target }) => {
    if (!target.matches("#correct select")) return;
    Object.assign(form, { scope: +byId("corrected-rows").value, column: byId("corrected-column").value });
    showForm();
  });
  mdv.listenTo("new-value", { submit: () => mdv.correct("typed") });
  mdv.whenDrawn((again) => (again && form?.popup.open ? openForm() : (form = null)));

  mdv.showCorrections = () => {
    const { subject } = mdv;
    const target = mdv.target();
    const [corrected, made] = [correctedIn(target), [...mdv.ledger.cells(subject.line)]];
    const suggestion = subject.suggestion.map((cell) => change(subject, cell)).join("; ") || "none";
    mdv.write(byId("accept"), !canAccept() ? "" : target.whole ? "Accept all" : `Accept ${brief(subject.suggestion)}`);
    byId("accept").title = `${target.whole ? "Each row's suggested correction. Here, " : "Correct "}${suggestion} (A)`;
    const told = target.whole ? `${corrected.toLocaleString("en")} corrected` : made.length ? `Corrected: ${brief(made)}` : "Corrected";
    mdv.write(byId("corrected"), corrected ? told : "Correct…");
    byId("corrected").classList.toggle("made", corrected > 0);
    if (form?.popup.open) showForm();
  };
})();
