// Going to another row. Every way there ends in `arrive`, and `mdv.subject` is always the row on screen.
(() => {
  const SEARCH_PAUSE_MS = 300;
  const PATIENCE_MS = 1_000;
  const RUN_AGAIN = "The analysis was run again before that row had opened.";
  const DROPPED = " The keys pressed since then were not applied.";
  const highlight = document.head.appendChild(document.createElement("style"));
  let move = null;
  let tickets = 0;
  let heading = null;
  let fresh = true; // The page has been drawn, and its first row has not come.

  mdv.subject = null;
  mdv.moving = () => Boolean(move) || !mdv.subject;

  function begin(wish) {
    move = { ...wish, ticket: ++tickets, at: Date.now() };
    document.body.classList.add("moving");
    if (fresh || mdv.outdated()) return;
    if ("row" in wish) mdv.found(move);
    else mdv.put("move", move);
  }

  function point(wish) {
    const { results } = mdv.page;
    mdv.inTurn(() => (results === mdv.page.results ? begin(wish) : mdv.dropKeys() && mdv.notify(RUN_AGAIN + DROPPED)));
  }
  mdv.select = (row) => Number.isInteger(parseInt(row)) && point({ row: +row });
  mdv.openFinding = (place) => point(mdv.findings.opening(place));
  mdv.selectFirst = () => begin({ search: query });
  mdv.selectNear = (near) => point({ near });
  addEventListener("click", ({ target }) => mdv.select(target.closest?.("#ranked [row-id]")?.getAttribute("row-id")));

  const go = (wish) => wish && begin(wish);
  mdv.step = (by) => {
    if (!mdv.subject) return;
    if (mdv.findings.showing() && mdv.findings.open()) go(mdv.findings.step(by, mdv.target().whole));
    else begin({ by, line: mdv.subject.line, past: mdv.target().lines });
  };
  mdv.stepDown = (by) => (mdv.findings.showing() ? go(mdv.findings.beside(by)) : mdv.step(by));
  mdv.stepWithin = (by) => {
    const { rows = [], place } = mdv.findings.open() ?? {};
    if (rows.length) begin({ row: rows.at((rows.indexOf(mdv.subject.row) + by) % rows.length), finding: place });
  };

  mdv.found = ({ ticket, row }) => {
    if (ticket !== move?.ticket) return;
    if (row === null && move.search) return mdv.stay(`No listed row matches “${move.search}”.`);
    move.to = row ?? mdv.subject.row;
    ask(move.to, move.finding);
    if (move.to === mdv.subject.row) end(row !== null);
  };

  let asked = null;
  function ask(row, finding) {
    mdv.findings.light(row, finding);
    if (row !== asked) mdv.put("row", (asked = row));
  }

  function end(moved) {
    const { whole, finding } = move;
    move = null;
    document.body.classList.remove("moving");
    if (moved) mdv.findings.follow(mdv.subject.row, finding), mdv.reviewAnew(whole);
    mdv.releaseKeys();
  }

  // Give up the row that is on its way, and the keys that were meant for it.
  mdv.stay = (why) => {
    if (!move) return;
    if (mdv.dropKeys()) mdv.notify(why + DROPPED);
    if (mdv.subject && !fresh) ask(mdv.subject.row);
    end(false);
  };
  // Without a connection, someone who turns to the row on screen should not wait for another.
  mdv.stayIfCutOff = (patience = PATIENCE_MS) => mdv.trouble && move && !mdv.holdsKeys() && Date.now() - move.at >= patience && mdv.stay();
  addEventListener("pointerdown", ({ target }) => target.closest?.("#review") && mdv.stayIfCutOff(0));

  function arrive(subject) {
    const [first, visiting] = [fresh, !mdv.subject];
    [mdv.subject, fresh] = [subject, false];
    history.replaceState(null, "", `?row=${subject.row}`);
    highlight.textContent = `#ranked [row-id="${subject.row}"] { background: var(--tint); font-weight: 600; }`;
    mdv.pointAt(null);
    mdv.findings.follow(subject.row, visiting ? 0 : move?.finding);
    if (visiting) mdv.reviewAnew(mdv.findings.open()?.rows[0] === subject.row);
    else mdv.showReview();
    if (first) asked = subject.row;
    // Dash hears nothing until it has finished drawing.
    setTimeout(() => {
      if (subject !== mdv.subject) return;
      if (first && !move) mdv.findings.light(subject.row);
      if (!move) mdv.releaseKeys();
      else if (first && "by" in move && move.line !== subject.line) mdv.stay(RUN_AGAIN);
      else if (first && move.to === undefined) begin(move);
      else if (move.to === subject.row && !mdv.outdated()) end(true);
    });
  }

  mdv.whenDrawn((again) => {
    [fresh, heading] = [true, null];
    if (!again) [mdv.subject, move] = [null, null], mdv.dropKeys(), document.body.classList.remove("moving");
    // A step or a search can be made again in the new run. A click named a position in the old one.
    else if (move && ("by" in move || "search" in move)) delete move.to;
    else mdv.stay(RUN_AGAIN);
    if (again && query) setTimeout(() => mdv.put("query", query));
    else query = "";
  });
  mdv.whenChanged(() => {
    const now = document.getElementById("row-title")?.dataset.subject;
    if (now && now !== heading) arrive(JSON.parse((heading = now)));
  });

  let query = "";
  let timer = null;
  function search(text) {
    clearTimeout(timer);
    timer = null;
    mdv.put("query", (query = text));
    if (text.trim()) mdv.showList("rows"), begin({ search: text });
  }
  mdv.listenTo("search", {
    type: (text) => (clearTimeout(timer), (timer = setTimeout(search, SEARCH_PAUSE_MS, text))),
    leave: (text) => timer && search(text),
  });
})();
