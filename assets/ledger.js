// The page's copy of the marks, notes and corrections. An edit shows at once, is kept in this browser until the server has
// stored it, and is sent until then. The same exchange brings whatever has changed in other windows.
(() => {
  const POLL_MS = 1_200;
  const TYPING_PAUSE_MS = 200;
  const TIMEOUT_MS = 15_000;
  const KEPT = "mdv-dash-unsent ";
  const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
  const thisWindow = newId();

  const CELL = "cell ";
  const NONE = new Map();
  const stored = new Map(); // By field, then by line.
  const corrected = new Map(); // By line, then by column.
  const foreign = new Set(); // Lines that someone else has marked since this page was opened.
  const tried = new WeakSet();
  let revision = null;
  let redrawing = null;
  let wake = () => {};
  let wanted = false;
  let count = 0;

  // Includes what a window of this browser left unsent. The server counts an edit once, whoever sends it.
  const outbox = Object.keys(localStorage)
    .filter((key) => key.startsWith(KEPT))
    .sort()
    .map((key) => JSON.parse(localStorage[key]));
  outbox.forEach((edit) => tried.add(edit));

  const onPage = (about) => about.analysis === mdv.page?.analysis && about.sheet === mdv.page.sheet;
  const forget = (edit) => (outbox.splice(outbox.indexOf(edit), 1), localStorage.removeItem(edit.key));

  mdv.ledger = {
    unsaved: () => outbox.length,

    // The value of `field` on each of `lines`, unsaved edits included.
    read(lines, field) {
      const values = new Map(lines.map((line) => [line, stored.get(field)?.get(line) ?? ""]));
      for (const edit of outbox.filter((edit) => onPage(edit) && edit.field === field))
        edit.lines.forEach((line, at) => values.has(line) && values.set(line, edit.restores?.[at] ?? edit.value));
      return [...values.values()];
    },

    cells: (line) => corrected.get(line) ?? NONE,
    holds: (field) => stored.get(field)?.size > 0,

    // What has been decided of each line that has a mark or a correction, unsaved edits included.
    decided() {
      const unsaved = outbox.filter(onPage);
      const lines = [...(stored.get("mark")?.keys() ?? []), ...unsaved.flatMap(({ field, lines }) => (field === "mark" ? lines : []))];
      const marked = [...new Set(lines)];
      const words = new Map(mdv.ledger.read(marked, "mark").map((mark, at) => [marked[at], mark]).filter(([, mark]) => mark));
      const correcting = unsaved.filter(({ how }) => how && how !== "none").flatMap(({ lines }) => lines);
      for (const line of [...corrected.keys(), ...correcting]) words.set(line, "corrected");
      return words;
    },

    // Whether any of these lines got its mark from someone else just now. It tells once.
    justMarked: (lines) => lines.filter((line) => foreign.delete(line)).length > 0,

    // `change` is {sheet, lines, field, value}, with `was` for a note and `how` for a correction. Returns the edit's id.
    write(change) {
      const key = `${KEPT}${Date.now()} ${String(++count).padStart(9, "0")} ${thisWindow}`;
      const edit = { ...change, id: newId(), key, analysis: mdv.page.analysis, window: thisWindow, seen: revision };
      const last = outbox.at(-1);
      if (change.typing && last?.typing === change.typing && !tried.has(last)) (edit.was = last.was), forget(last);
      outbox.push(edit);
      try {
        localStorage.setItem(key, JSON.stringify(edit));
      } catch {
        addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());
      }
      document.body.classList.add("syncing");
      if (change.typing) setTimeout(mdv.sync, TYPING_PAUSE_MS);
      else mdv.sync();
      return edit.id;
    },
  };

  mdv.outdated = () => Boolean(redrawing);
  mdv.sync = () => {
    wanted = true;
    document.body.classList.add("syncing");
    wake();
  };

  function keep(maps, outer, inner, value) {
    const map = maps.get(outer) ?? new Map();
    if (value) map.set(inner, value);
    else map.delete(inner);
    if (map.size) maps.set(outer, map);
    else maps.delete(outer);
  }

  function take({ revision: now, complete, changes }, own) {
    const mine = new Set(own?.field === "mark" ? own.lines : []);
    if (complete) stored.clear(), corrected.clear();
    for (const [line, field, value] of changes) {
      if (field === "mark" && !complete) foreign[mine.has(line) ? "delete" : "add"](line);
      if (field.startsWith(CELL)) keep(corrected, line, field.slice(CELL.length), value);
      else keep(stored, field, line, value);
    }
    revision = now;
  }

  function follow(standing, own) {
    take(standing, own);
    if (standing.results !== mdv.page.results) {
      if (redrawing !== standing.results) (redrawing = standing.results), mdv.redraw();
      return;
    }
    if (standing.judged !== mdv.page.judged) mdv.put("judged", (mdv.page.judged = standing.judged));
    if (standing.changes.length) mdv.put("marked", revision);
  }

  let sheet = null;
  mdv.whenDrawn((again) => {
    redrawing = null;
    if (!mdv.page) return;
    // After a redraw the copy may be newer than what came with the page.
    if (!again || sheet !== mdv.page.sheet) foreign.clear(), take(mdv.page);
    sheet = mdv.page.sheet;
  });

  // Returns whether to go straight on.
  async function exchange() {
    const [edit] = outbox;
    const page = mdv.page;
    const about = edit ?? page;
    if (!about || (!edit && page.gone)) return false;
    if (edit) tried.add(edit);
    const response = await mdv.attempt(`${mdv.root}a/${about.analysis}/sync`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ sheet: about.sheet, since: onPage(about) ? revision : null, edit }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response) return false;
    const text = await response.text();
    if (response.ok) {
      const standing = JSON.parse(text);
      if (edit) forget(edit);
      mdv.setTrouble("");
      if (standing.skipped) mdv.notify(conflict(standing.skipped, edit));
      if (page === mdv.page && onPage(standing)) follow(standing, edit);
    } else if ([400, 404, 413].includes(response.status)) {
      mdv.setTrouble("");
      if (edit) forget(edit), mdv.refused(edit.id);
      else page.gone = true;
      mdv.notify(mdv.complaint(response.status, response.headers.get("Content-Type"), text) + (edit?.value ? ` Not saved: “${edit.value}”` : ""));
    } else return mdv.setTrouble(mdv.complaint(response.status, response.headers.get("Content-Type"), text)), false;
    mdv.showReview(edit && !response.ok ? "Not saved" : undefined);
    return wanted || outbox.some((next) => !next.typing);
  }

  const conflict = (rows, { undo, lines }) =>
    `Someone else had just changed ${lines.length > 1 ? `${rows.toLocaleString("en")} of these rows` : "this row"}, and their change stands.` +
    (undo ? "" : " Do it again to overrule it.");

  addEventListener("load", async () => {
    for (;;) {
      const due = wanted || outbox.length || !document.hidden;
      wanted = false;
      try {
        if (due && (await exchange())) continue;
      } catch (error) {
        reportError(error);
      }
      document.body.classList.toggle("syncing", outbox.length > 0);
      if (!wanted || mdv.trouble) await new Promise((go) => ((wake = go), setTimeout(go, POLL_MS)));
    }
  });
  addEventListener("visibilitychange", () => mdv.sync());
  addEventListener("online", () => mdv.sync());
})();
