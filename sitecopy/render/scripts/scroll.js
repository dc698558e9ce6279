// Scroll through the page once, for content that loads when it comes into view.
// Gives the page's height, 0 if it cannot scroll or nothing listens for that, or null if time ran out.
async ([start, seconds]) => {
  const watch = window.__sitecopyWatch;
  const observes = watch.observed.size > 0;
  const mostSteps = observes ? 60 : 12;
  if (!(observes || watch.listeners.has("scroll") || onscroll || document.onscroll)) return 0;
  const end = performance.now() + seconds * 1000;
  const timeLeft = () => end - performance.now();

  // An application often scrolls a pane of its own and not the window.
  const page = document.scrollingElement ?? document.documentElement;
  const overflows = (element) => element.scrollHeight > element.clientHeight + 1;
  const isPane = (element) =>
    overflows(element) && /auto|scroll/.test(getComputedStyle(element).overflowY);
  const area = (element) => element.clientWidth * element.clientHeight;
  const pane = overflows(page)
    ? page
    : ([...watch.elements()].filter(isPane).sort((a, b) => area(b) - area(a))[0] ?? page);

  if (!overflows(pane)) return 0;
  const height = pane.scrollHeight;
  const screen = Math.max(pane.clientHeight, 1);
  const longestStep = Math.max(screen, (height - start) / mostSteps);

  // A listener usually deals with all that lies above, but an observer misses what is jumped over.
  const nextStep = () => {
    let step = longestStep;
    if (step === screen) return step;
    const edge = pane === page ? 0 : pane.getBoundingClientRect().top;
    for (const element of watch.observed) {
      const { top, bottom } = element.getBoundingClientRect();
      if (bottom - edge > screen) step = Math.min(step, Math.max(top - edge, screen));
    }
    return step;
  };

  if (start >= height) return height;
  for (let top = start; top < height; top += nextStep()) {
    pane.scrollTo({ top, behavior: "instant" });
    await watch.frame(timeLeft());
    if (timeLeft() <= 0) return null;
  }
  pane.scrollTo({ top: height, behavior: "instant" });
  await watch.frame(timeLeft());
  return height;
};
