// What only the browser can guard: double clicks, early downloads and keys, and a lost connection.
(() => {
  if (window.evalAtlasGuards) return;
  window.evalAtlasGuards = true;

  const BUTTONS = ".stButton button, .stFormSubmitButton button, .stDownloadButton button";
  const DOUBLE_CLICK_MS = 400;
  const SAME_SPOT_PX = 8;
  const EDIT_PATIENCE_MS = 2000;
  const app = document.querySelector("[data-testid=stApp]");
  const listen = (type, handler) => window.addEventListener(type, handler, true);
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  // The second half of a double click does nothing, whatever has moved under the pointer.
  let lastPress = null;
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    listen(type, (event) => {
      if (!event.isTrusted) return;
      if (
        lastPress &&
        event.timeStamp - lastPress.timeStamp < DOUBLE_CLICK_MS &&
        Math.hypot(event.x - lastPress.x, event.y - lastPress.y) < SAME_SPOT_PX
      ) {
        swallow(event);
      } else if (type === "click" && event.detail && event.target.closest(BUTTONS)) {
        lastPress = event;
      }
    });
  }

  // A download waits until the last edit is saved and the page is drawn again.
  const typedIn = new WeakSet();
  let editedAt = -Infinity;
  const isBusy = () =>
    app.dataset.testScriptState !== "notRunning" || performance.now() - editedAt < EDIT_PATIENCE_MS;
  listen("input", ({ target }) => {
    if (target.closest("[data-testid=stForm]")) return;
    if (target.matches("[type=checkbox], [type=radio]")) editedAt = performance.now();
    else typedIn.add(target);
  });
  listen("focusout", ({ target }) => {
    if (typedIn.delete(target)) editedAt = performance.now();
  });
  listen("click", async (event) => {
    const holder = event.target.closest(".stDownloadButton")?.closest("[class*=st-key-]");
    if (!holder || !event.isTrusted || !isBusy()) return;
    swallow(event);
    const key = [...holder.classList].find((name) => name.startsWith("st-key-"));
    do await new Promise((wake) => setTimeout(wake, 150));
    while (isBusy());
    document.getElementsByClassName(key)[0]?.querySelector("button")?.click();
  });

  // On Review, a key that is pressed before the next answer is shown does nothing.
  listen("keydown", (event) => {
    const keys = [...document.querySelectorAll(".st-key-review-buttons button:enabled kbd")];
    const isShortcut = keys.some((key) => key.textContent === event.key?.toUpperCase());
    if (!isShortcut || event.ctrlKey || event.metaKey || event.target.closest("input, textarea")) return;
    if (isBusy()) swallow(event);
    else editedAt = performance.now();
  });
  listen("click", ({ target }) => {
    if (target.closest(".st-key-review-buttons button")) editedAt = performance.now();
  });

  // A restarted server knows nothing of this page until it runs it. R is Streamlit's key for that.
  let wasConnected = true;
  new MutationObserver(() => {
    if (app.dataset.testScriptState === "running") editedAt = -Infinity;
    const isConnected = app.dataset.testConnectionState === "CONNECTED";
    if (isConnected && !wasConnected) {
      for (const type of ["keydown", "keyup"]) {
        document.body.dispatchEvent(new KeyboardEvent(type, { key: "r", keyCode: 82, bubbles: true }));
      }
    }
    wasConnected = isConnected;
  }).observe(app, { attributeFilter: ["data-test-script-state", "data-test-connection-state"] });
})();
