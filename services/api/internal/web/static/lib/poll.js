/**
 * Calls refresh again and again while the tab is seen, until it returns false or the signal aborts.
 * What is on show stays through a failure, and the page says that it is stale.
 * @param {AbortSignal} signal
 * @param {number} interval In milliseconds.
 * @param {() => Promise<unknown>} refresh
 */
export async function poll(signal, interval, refresh) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, interval));
    if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    if (signal.aborted) return;
    try {
      const more = await refresh();
      document.body.classList.remove("stale");
      if (more === false) return;
    } catch {
      document.body.classList.add("stale");
    }
  }
}

/** Waits for a pause in the typing. @param {() => unknown} action */
export function debounced(action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  };
}
