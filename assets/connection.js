// A request that does not get through is sent again until it does, and the page says that it is waiting.
(() => {
  const LOST = "No connection to the server. Marks, notes and corrections are kept in this browser until it is back.";
  const NEW_TOKEN = "The server has a new access token. Marks, notes and corrections are kept in this browser until you enter it.";
  const LONGEST_PAUSE_MS = 2_000;
  const banner = document.getElementById("connection");
  const send = window.fetch.bind(window);

  mdv.pause = (ms) => new Promise((go) => setTimeout(go, ms));

  mdv.trouble = "";
  mdv.setTrouble = (text) => {
    if (text === mdv.trouble) return;
    banner.firstChild.textContent = mdv.trouble = text;
    banner.lastChild.hidden = text !== NEW_TOKEN;
    banner.hidden = !text;
    mdv.showReview();
  };

  // The response, or nothing if it is worth asking again.
  mdv.attempt = async (...request) => {
    try {
      const response = await send(...request);
      await response.clone().arrayBuffer(); // The connection may break after the headers.
      if (![401, 502, 503, 504].includes(response.status)) return response;
      mdv.setTrouble(response.status === 401 ? NEW_TOKEN : LOST);
    } catch {
      mdv.setTrouble(LOST);
    }
  };

  async function insist(request) {
    for (let wait = 100; ; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
      await mdv.pause(wait);
      const response = await mdv.attempt(...request);
      if (response) return mdv.setTrouble(""), response;
    }
  }

  // Dash would drop a failed callback in silence. These wait in line, so that they keep their order.
  let line = Promise.resolve();
  window.fetch = async (...request) => {
    if (!String(request[0]).includes("_dash-update-component")) return send(...request);
    const response = (await mdv.attempt(...request)) ?? (await (line = line.then(() => insist(request))));
    if (!response.ok) mdv.stay(`The server could not answer (HTTP ${response.status}).`);
    return response;
  };

  banner.lastChild.onclick = (event) => (event.preventDefault(), location.reload());
})();
