// Text fields that belong to the page and not to Dash, so that no redraw takes their text, caret or focus.
(() => {
  const inputs = new Map();
  const listeners = {};
  let focused = null;
  let changed = false;

  // `enter`, `type`, `submit` and `leave` hear of the person's doings, and never of a redraw.
  mdv.listenTo = (id, listener) => (listeners[id] = listener);
  mdv.typingIn = () => (focused && document.activeElement === focused ? focused.id : null);
  mdv.leaveField = (submitted) => {
    if (submitted) listeners[focused?.id]?.submit?.();
    focused?.blur();
    leave();
  };

  function leave() {
    if (!focused || document.activeElement === focused) return;
    const { id, value, parentElement } = focused;
    // A slot with data-text shows the server's value, and hands back what is typed over it.
    if (changed && parentElement?.dataset.text !== undefined) mdv.put(`${id}-typed`, { text: value, at: Date.now() });
    [focused, changed] = [null, false];
    listeners[id]?.leave?.(value);
  }

  function make(properties) {
    const input = Object.assign(document.createElement("input"), { autocomplete: "off" }, properties);
    input.onfocus = () => {
      if (focused === input) return;
      leave();
      focused = input;
      listeners[input.id]?.enter?.();
    };
    input.oninput = () => ((changed = true), listeners[input.id]?.type?.(input.value));
    input.onblur = () => setTimeout(leave); // By then a redraw has given the focus back.
    inputs.set(input.id, input);
    return input;
  }

  mdv.whenDrawn((again) => again || (inputs.clear(), (focused = null)));
  mdv.whenChanged(() => {
    for (const slot of document.querySelectorAll("[data-field]")) {
      if (!slot.firstChild) {
        const properties = JSON.parse(slot.dataset.field);
        slot.append(inputs.get(properties.id) ?? make(properties));
        if (slot.firstChild === focused) focused.focus({ preventScroll: true });
      }
      const { text } = slot.dataset;
      const input = slot.firstChild;
      if (text !== undefined && input.value !== text && !(input === focused && changed)) input.value = text;
    }
  });
})();
