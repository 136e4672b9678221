// Reviewing by keyboard. Keys pressed while a row is on its way wait for it, or they would act on the last one.
(() => {
  const { byId } = mdv;
  const COMMANDS = {
    arrowleft: () => mdv.step(-1),
    arrowright: () => mdv.step(1),
    arrowup: () => mdv.stepDown(-1),
    arrowdown: () => mdv.stepDown(1),
    c: () => mdv.mark("confirmed"),
    d: () => mdv.mark("dismissed"),
    a: () => mdv.correct("suggested"),
    e: () => mdv.typeCorrection(),
    g: () => mdv.toggleGroup(),
    z: () => mdv.undo(),
    n: () => byId("note").focus(),
    "/": () => (byId("search").focus(), byId("search").select()),
  };
  const held = [];

  mdv.holdsKeys = () => held.length > 0;
  mdv.dropKeys = () => held.splice(0).length;
  mdv.releaseKeys = () => {
    while (held.length && !mustWait()) {
      const next = held.shift();
      if (typeof next === "function") next();
      else press(next);
    }
  };
  // A click waits behind the keys pressed before it, or they would land on its row.
  mdv.inTurn = (act, wait = false) => (held.length || wait ? held.push(act) : act());

  // A search leads to a row while it is being typed, and does not wait for it.
  const mustWait = () => mdv.moving() && ["note", "new-value", null].includes(mdv.typingIn());

  function press(key) {
    if (!mdv.typingIn()) COMMANDS[key.toLowerCase()]?.();
    else if (key === "Enter" || key === "Escape") mdv.leaveField(key === "Enter");
    else if (key === "Backspace") document.execCommand("delete");
    else if (key.length === 1) document.execCommand("insertText", false, key);
  }

  function isCommand({ key, target }) {
    if (mdv.typingIn()) return key === "Enter" || key === "Escape";
    if (target.closest("input, #correct[open]") || (target.closest(".ag-header") && key.startsWith("Arrow"))) return false;
    // Up and down still work a list, and scroll whatever has the focus and can scroll.
    const pane = target.closest("#tab-body, .half") ?? document.documentElement;
    const busy = target.closest("select") || (pane.scrollHeight > pane.clientHeight + 1 && !target.closest("#lists"));
    return key.toLowerCase() in COMMANDS && !(busy && ["ArrowUp", "ArrowDown"].includes(key));
  }

  addEventListener("keydown", (event) => {
    const { key, repeat } = event;
    const undoing = key === "z" && !mdv.typingIn();
    const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (!mdv.page || byId("settings").open || key === "Tab" || event.isComposing || (shortcut && !undoing)) return;
    mdv.stayIfCutOff();
    const waits = held.length > 0 || mustWait();
    if (!isCommand(event) && !(held.length || (waits && mdv.typingIn()))) return;
    event.preventDefault();
    // A key that is held down steps on, but does not flick a mark on and off.
    if (repeat && !mdv.typingIn() && (waits || !key.startsWith("Arrow"))) return;
    if (waits) held.push(key);
    else press(key);
  });
})();
