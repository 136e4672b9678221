// The controls for marks and notes. They act on a target: {sheet, lines, name, whole}, one row or its whole finding.
(() => {
  const BETWEEN_NOTES = " | ";
  const { byId } = mdv;
  const done = []; // What Undo takes back, latest last.
  let whole = null; // The line whose whole finding is selected.
  let draft = null; // The note being typed. It stays with its rows whatever the page does meanwhile.
  let remark = "";

  mdv.target = (asWhole = whole === mdv.subject.line) => {
    const { sheet, line, name, group } = mdv.subject;
    // A row that is in no finding may still have a population. A batch's change has one line, which is no row's.
    const lines = mdv.findings.open()?.lines ?? group;
    if (!asWhole || lines.every((other) => other === line)) return { sheet, lines: [line], name, whole: false };
    return { sheet, lines, name: lines.length > 1 ? mdv.rowCount(lines.length) : "the change", whole: true };
  };

  const allHave = (target, mark) => mdv.ledger.read(target.lines, "mark").every((value) => value === mark);

  // The words that every row of the target has.
  const sharedNote = (target) =>
    mdv.ledger
      .read(target.lines, "note")
      .map((note) => note.split(BETWEEN_NOTES))
      .reduce((shared, parts) => shared.filter((part) => parts.includes(part)))
      .join(BETWEEN_NOTES);

  const step = (target, field) => ({ target, field, restores: mdv.ledger.read(target.lines, field), undo: [] });

  // One action that Undo takes back: set `field` on every row of the target.
  mdv.review = (target, field, value, more = {}) => {
    done.push(step(target, field));
    done.at(-1).undo.push(mdv.ledger.write({ ...target, field, value, ...more }));
    mdv.showReview("");
  };

  mdv.refused = (id) => {
    const at = done.findIndex(({ undo }) => String(undo) === id);
    if (at >= 0) done.splice(at, 1);
  };

  // Asked for again, a mark is taken back; but not a colleague's that appeared as the key went down.
  mdv.mark = (mark) => {
    if (!mdv.subject) return;
    const target = mdv.target();
    const [theirs, already] = [mdv.ledger.justMarked(target.lines), allHave(target, mark)];
    if (already && theirs) return mdv.showReview(`Someone else has ${mark} it`);
    // Rows that were judged one by one keep their marks, as long as others of the finding have none.
    const marks = mdv.ledger.read(target.lines, "mark");
    const spared = marks.includes("") ? marks.filter((own) => own && own !== mark).length : 0;
    if (!spared) return mdv.review(target, "mark", already ? "" : mark);
    const lines = target.lines.filter((_, at) => !marks[at]);
    mdv.review({ ...target, lines, name: mdv.rowCount(lines.length) }, "mark", mark);
    mdv.showReview(`${spared.toLocaleString("en")} left as marked`);
  };

  mdv.undo = () => {
    const last = done.pop();
    if (!last) return;
    const { target, ...rest } = last;
    mdv.ledger.write({ ...target, ...rest, value: "" });
    mdv.showReview(`Undone for ${target.name}`);
  };

  mdv.toggleGroup = () => mdv.subject && mdv.reviewAnew(!mdv.target().whole);

  // A note that is being typed stays with the rows that it was begun for.
  mdv.narrowToRow = () => ((whole = null), mdv.showReview());

  // The person has chosen a row or its finding.
  mdv.reviewAnew = (wholeGroup) => {
    whole = wholeGroup ? mdv.subject.line : null;
    draft &&= { target: mdv.target() };
    mdv.showReview("");
  };

  mdv.listenTo("note", {
    enter: () => (draft = mdv.subject && { target: mdv.target(), text: byId("note").value }),
    type(value) {
      if (!mdv.subject) return;
      draft ??= { target: mdv.target() };
      if (!draft.step) done.push((draft.step = step(draft.target, "note"))), (draft.id = Math.random());
      draft.step.undo.push(mdv.ledger.write({ ...draft.target, field: "note", value, was: draft.text ?? "", typing: draft.id }));
      draft.text = value;
      mdv.showReview("");
    },
    leave: () => ((draft = null), mdv.sync(), mdv.showReview()),
  });

  const { write } = mdv;

  function status() {
    const elsewhere = draft && String(draft.target.lines) !== String(mdv.target().lines) ? `Note on ${draft.target.name}. ` : "";
    if (mdv.ledger.unsaved()) return elsewhere + (mdv.trouble ? "Not saved yet" : "Saving…");
    return elsewhere + (remark || (done.length ? "Saved" : ""));
  }

  mdv.showReview = (said = remark) => {
    remark = said;
    if (!mdv.subject || !byId("note")) return;
    const target = mdv.target();
    for (const button of document.querySelectorAll("#review [data-mark]")) button.ariaPressed = allHave(target, button.dataset.mark);
    const company = mdv.target(true);
    write(byId("whole-group"), !company.whole ? "" : company.lines.length > 1 ? `all ${company.name}` : company.name);
    [byId("whole-group").ariaPressed, byId("one-row").ariaPressed] = [target.whole, !target.whole];
    byId("note").placeholder = target.lines.length > 1 ? "Note on all (N)" : "Add a note (N)";
    mdv.showCorrections();
    mdv.findings.show();
    mdv.showTable();
    if (!draft?.step) {
      const note = sharedNote(draft?.target ?? target);
      if (byId("note").value !== note) byId("note").value = note;
      if (draft) draft.text = note;
    }
    write(byId("saved"), status());
    byId("saved").classList.toggle("flag", Boolean(mdv.trouble && mdv.ledger.unsaved()));
    const last = done.at(-1);
    write(byId("undo"), last ? `Undo ${last.field}` : "");
    byId("undo").title = last ? `On ${last.target.name} (Z)` : "";
  };

  mdv.whenDrawn((again) => {
    whole = null; // After a new run, the row may be in another finding.
    if (!again) [done.length, draft, remark] = [0, null, ""];
  });
})();
