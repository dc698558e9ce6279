// What a reader sees: the text, and how many images show.
async () => {
  const watch = window.__sitecopyWatch;
  const texts = [document.body?.innerText ?? ""];
  const images = [];
  for (const element of watch.elements()) {
    if (element.localName === "img" && element.loading !== "lazy") images.push(element);
    const shadow = element.shadowRoot ?? watch.shadowRoots.get(element);
    for (const child of shadow?.childNodes ?? []) {
      if (child.nodeType === Node.TEXT_NODE) texts.push(child.data);
      else if (child.localName !== "style" && child.localName !== "script") {
        texts.push(child.innerText ?? "");
      }
    }
  }
  const loading = images.filter((image) => !image.complete).map((image) => image.decode());
  await Promise.race([Promise.allSettled(loading), watch.sleep(2000)]);
  return [texts.join("\n"), images.filter((image) => image.naturalWidth > 0).length];
};
