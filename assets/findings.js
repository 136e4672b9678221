// The list of findings, and the choice between it and the ranked rows.
(() => {
  const { byId } = mdv;
  const DECIDED = "Decided";
  let source = null;
  let findings = [];
  let open = null; // The finding of the row on screen.
  let list = null;
  let arranged = "";

  mdv.rowCount = (count) => `${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}`;
  const make = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const button = (action, value, properties) => {
    const made = make("button", properties);
    made.dataset[action] = value;
    return made;
  };

  // A row may also be among those of a remark. That opens only when it is asked for.
  const holding = (row, wished) => [findings[wished], open, ...findings.filter((one) => one.flagged)].find((one) => findings.includes(one) && one.rows.includes(row)) ?? null;

  let lit = null;
  function light(finding) {
    const place = finding?.place ?? null;
    if (place === lit) return;
    mdv.put("finding", (lit = place));
    if (byId("kind-filter").value === "finding") mdv.reloadTable(true);
  }

  function decision({ lines }, decided) {
    const words = lines.filter((line) => decided.has(line)).map((line) => decided.get(line));
    if (words.length < lines.length) return { done: false, said: words.length ? `${words.length.toLocaleString("en")} decided` : "" };
    return { done: true, said: words.every((word) => word === words[0]) ? words[0] : "decided" };
  }

  const inOrder = () => [...findings.filter((one) => !one.aside), ...findings.filter((one) => one.aside)];
  const opening = (finding) => finding && { row: finding.rows[0], finding: finding.place, whole: true };

  mdv.findings = {
    open: () => open,
    showing: () => list === "findings",
    opening: (place) => opening(findings[place]),
    light: (row, wished) => light(holding(row, wished)),
    follow(row, wished) {
      open = holding(row, wished);
      mdv.findings.show();
      if (!byId("finding-list")?.matches(":hover")) reveal();
    },

    // The finding after (1) or before (-1) the open one, as listed. Forwards, undecided ones come first.
    beside(by) {
      const order = inOrder();
      const at = order.indexOf(open);
      const later = order.slice(at + 1);
      if (by < 0) return opening(order[at - 1]);
      const waiting = (some) => some.find((one) => !one.done);
      return opening(waiting(later) ?? (open?.done ? waiting(order) : null) ?? later[0]);
    },

    // The open finding's next row, or the next finding once this one is gone through or decided as a whole.
    step(by, whole) {
      const row = open.rows[open.rows.indexOf(mdv.subject.row) + by];
      return row === undefined || (whole && open.done) ? mdv.findings.beside(by) : { row, finding: open.place };
    },

    show() {
      if (!byId("finding-list") || !list) return;
      const decided = mdv.ledger.decided();
      for (const finding of findings) {
        const { done, said } = decision(finding, decided);
        const { item, main, state, position, rows } = finding;
        finding.done = done;
        item.classList.toggle("done", done);
        main.ariaCurrent = finding === open ? "true" : null;
        mdv.write(state, said);
        mdv.write(position, finding === open ? `${(rows.indexOf(mdv.subject.row) + 1).toLocaleString("en")} of ${rows.length.toLocaleString("en")}` : "");
      }
      mdv.write(byId("progress"), findings.length ? `${findings.filter((one) => one.done).length} of ${findings.length} decided` : "");
      // Nothing moves under the pointer, and the open finding waits until it is left.
      if (!arranged || !byId("finding-list").matches(":hover")) arrange();
    },
  };

  function reveal() {
    const [box, item] = [byId("finding-list"), open?.item];
    if (!box || !item?.isConnected) return;
    const top = (item.parentElement.firstChild === item ? item.parentElement.previousSibling : item).offsetTop;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, item.offsetTop + item.offsetHeight - box.clientHeight));
  }

  function arrange() {
    for (const finding of findings) finding.aside = finding.done && (finding !== open || Boolean(finding.aside));
    const now = `#${findings.map((finding) => +finding.aside)}`;
    if (now === arranged) return;
    arranged = now;
    const [box, focused, parts] = [byId("finding-list"), document.activeElement, []];
    for (const finding of inOrder()) {
      const heading = finding.aside ? DECIDED : finding.heading;
      if (parts.at(-2)?.textContent !== heading) parts.push(make("h3", { textContent: heading }), make("ol"));
      finding.item.classList.toggle("aside", finding.aside);
      parts.at(-1).append(finding.item);
    }
    box.replaceChildren(...(parts.length ? parts : [make("p", { className: "in-place", textContent: "No findings." })]));
    if (box.contains(focused)) focused.focus({ preventScroll: true });
  }

  function built(finding, place) {
    const main = button("finding", place, { title: finding.text });
    main.append(make("b", { textContent: place + 1 }), make("span", { textContent: finding.text }));
    const state = make("span", { className: "state" });
    const position = button("filter", "finding", { title: "List the rows of this finding" });
    const steps = make(
      "span",
      { className: "steps", hidden: finding.rows.length < 2 },
      button("within", -1, { textContent: "‹", ariaLabel: "Previous row of this finding" }),
      position,
      button("within", 1, { textContent: "›", ariaLabel: "Next row of this finding" }),
    );
    return { ...finding, place, main, state, position, item: make("li", {}, main, make("div", {}, steps, state)) };
  }

  mdv.showList = (name) => {
    // Among the ranked rows one row is highlighted, so that is what a key should act on.
    if (list === "findings" && name === "rows") mdv.narrowToRow();
    byId("ranking").dataset.showing = list = name;
    for (const tab of document.querySelectorAll("[data-list]")) tab.ariaSelected = tab.dataset.list === name;
  };
  addEventListener("change", ({ target }) => target.id === "score-by" && mdv.showList("rows"));

  mdv.whenDrawn((again) => {
    [source, open, lit] = [null, null, mdv.page?.finding];
    if (!again) list = null;
  });
  mdv.whenChanged(() => {
    const box = byId("finding-list");
    if (!box || box.dataset.findings === source) return;
    const [rejudged, before] = [source !== null, open];
    findings = JSON.parse((source = box.dataset.findings)).map(built);
    arranged = "";
    box.onpointerleave = () => setTimeout(mdv.findings.show);
    mdv.showList(list ?? (findings.length ? "findings" : "rows"));
    if (!rejudged || !mdv.subject) return mdv.findings.show();
    mdv.findings.follow(mdv.subject.row, findings.findIndex(({ text }) => text === before?.text));
    setTimeout(() => light(open));
    // The rows that were chosen as a whole may no longer be one finding.
    if (String(open?.lines) !== String(before?.lines)) mdv.narrowToRow();
  });
})();
