// The controls for marks and notes. They act on a target: {sheet, lines, name}, one row or any set of them.
(() => {
  const BETWEEN_NOTES = " | ";
  const byId = (id) => document.getElementById(id);
  const done = []; // What Undo takes back, latest last.
  let whole = null; // The line whose whole group is selected.
  let draft = null; // The note being typed. It stays with its rows whatever the page does meanwhile.
  let remark = "";

  const isWhole = () => whole === mdv.subject?.line && mdv.subject.group.length > 0;
  mdv.target = () => {
    const { sheet, line, group, name } = mdv.subject;
    return isWhole() ? { sheet, lines: group, name: `${group.length.toLocaleString("en")} rows` } : { sheet, lines: [line], name };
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

  // One action that Undo takes back: set `field` on every row of the target. For a note, `was` is the text replaced.
  mdv.review = (target, field, value, was = "") => {
    done.push(step(target, field));
    done.at(-1).undo.push(mdv.ledger.write({ ...target, field, value, was }));
    mdv.showReview("");
  };

  // Asked for again, a mark is taken back; but not a colleague's that appeared as the key went down.
  mdv.mark = (mark, target = mdv.subject && mdv.target()) => {
    if (!target) return;
    const [theirs, already] = [mdv.ledger.justMarked(target.lines), allHave(target, mark)];
    if (already && theirs) mdv.showReview(`Someone else has ${mark} it`);
    else mdv.review(target, "mark", already ? "" : mark);
  };

  mdv.undo = () => {
    const last = done.pop();
    if (!last) return;
    const { target, ...rest } = last;
    mdv.ledger.write({ ...target, ...rest, value: "" });
    mdv.showReview(`Undone for ${target.name}`);
  };

  mdv.toggleGroup = () => mdv.subject && mdv.reviewAnew(!isWhole());

  // The person has chosen a row or its group.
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

  const write = (element, text) => element.textContent !== text && (element.textContent = text);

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
    const { length } = mdv.subject.group;
    write(byId("whole-group"), length ? `All ${length.toLocaleString("en")} rows` : "");
    byId("whole-group").ariaPressed = isWhole();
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

  mdv.whenDrawn((again) => again || ([done.length, whole, draft, remark] = [0, null, null, ""]));
})();
