// Follows the dashboard's own links without a reload, and keeps the reader's place.
(() => {
  if (window.evalAtlasLinks) return;
  window.evalAtlasLinks = true;

  const STACKED_PX = 640;
  let followed = null;

  // Streamlit runs the page of the address whenever the history moves.
  window.addEventListener("click", (event) => {
    const link = event.target.closest("a.go");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.href === location.href) return;
    followed = { words: link.textContent, showsQuote: link.matches(".show") };
    history.pushState({}, "", link.href.replace(/\?$/, ""));
    window.dispatchEvent(new PopStateEvent("popstate"));
  });

  // A marked quote, or the row that was opened last, scrolls into the middle of its pane.
  const seen = new WeakSet();
  new MutationObserver(() => {
    for (const mark of document.querySelectorAll(".pane [data-focus]")) {
      if (seen.has(mark)) continue;
      seen.add(mark);
      const pane = mark.closest(".pane");
      const [inner, outer] = [mark, pane].map((element) => element.getBoundingClientRect());
      pane.scrollTop += inner.top - outer.top - outer.height / 3;
      if (!mark.matches("tr")) pane.scrollLeft += Math.max(0, inner.right - outer.right);
      if (followed?.showsQuote && innerWidth < STACKED_PX) pane.scrollIntoView();
      if (mark.matches("tr") && !followed) mark.querySelector("a").focus({ preventScroll: true });
    }
    // A link that was drawn anew gets the keyboard back.
    if (followed && document.activeElement === document.body) {
      const again = document.querySelectorAll("th a.go, a.go[rel], .chosen a.show");
      const link = [...again].find((other) => other.textContent === followed.words);
      link?.focus({ preventScroll: true });
    }
  }).observe(document.body, { childList: true, subtree: true });
  for (const type of ["popstate", "pointerdown", "keydown"]) {
    window.addEventListener(type, (event) => event.isTrusted && (followed = null), true);
  }
})();
