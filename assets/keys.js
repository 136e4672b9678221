// Reviewing by keyboard. Keys pressed while a row is on its way wait for it, or they would act on the last one.
(() => {
  const byId = (id) => document.getElementById(id);
  const PATIENCE_MS = 10_000;
  const COMMANDS = {
    arrowleft: () => mdv.step(-1),
    arrowright: () => mdv.step(1),
    arrowup: () => mdv.step(-1),
    arrowdown: () => mdv.step(1),
    c: () => byId("confirmed").click(),
    d: () => byId("dismissed").click(),
    g: () => byId("whole-group").click(),
    n: () => byId("note").focus(),
    "/": () => byId("search").focus(),
  };
  let held = null;
  let timer;

  mdv.holdKeys = () => {
    held ??= [];
    clearTimeout(timer);
    timer = setTimeout(() => (held = null), PATIENCE_MS);
  };

  // The delay lets the row's note reach its field first.
  mdv.arrived = (row) =>
    setTimeout(() => {
      if (row !== mdv.row) return;
      const waiting = held ?? [];
      held = null;
      while (waiting.length && !held) press(waiting.shift());
      held?.push(...waiting);
    });

  const typing = () => document.activeElement.matches("#note, #search");

  function press(key) {
    if (!typing()) COMMANDS[key.toLowerCase()]?.();
    else if (key === "Enter" || key === "Escape") document.activeElement.blur();
    else if (key === "Backspace") document.execCommand("delete");
    else if (key.length === 1) document.execCommand("insertText", false, key);
  }

  function isCommand({ key, target }) {
    if (typing()) return key === "Enter" || key === "Escape";
    if (target.closest("input, select, .ag-header, dialog")) return false;
    // Up and down still scroll whatever has the focus and can scroll.
    const pane = target.closest("#tab-body, .half") ?? document.documentElement;
    const scrolls = pane.scrollHeight > pane.clientHeight + 1 && !target.closest("#ranked");
    return key.toLowerCase() in COMMANDS && !(scrolls && ["ArrowUp", "ArrowDown"].includes(key));
  }

  addEventListener("keydown", (event) => {
    if (!byId("reason") || event.ctrlKey || event.metaKey || event.altKey || event.key === "Tab") return;
    if (!isCommand(event) && !(held && (held.length || event.target.id === "note"))) return;
    event.preventDefault();
    if (!held) press(event.key);
    else if (!event.repeat) held.push(event.key);
  });

  mdv.whenShown(".workspace", () => (held = null));
})();
