// A frame that a script writes has built-in objects of its own, which need the same patches.

const equipped = new WeakSet();

/** `equip` is called once with the window of each frame that the page can reach into. */
function installFrames(scope, equip) {
  const visit = (frame) => {
    let mark;
    try {
      mark = frame.Element;
    } catch {
      return; // another file, which has its own runtime
    }
    if (equipped.has(mark) || frame.__sitecopy) return;
    equipped.add(mark);
    equip(frame);
  };
  for (const { prototype } of [scope.HTMLIFrameElement, scope.HTMLFrameElement]) {
    patchProperty(prototype, "contentWindow", { get: (frame) => (frame && visit(frame), frame) });
    patchProperty(prototype, "contentDocument", {
      get: (content) => (content && visit(content.defaultView), content),
    });
  }
  // `frames[0]` cannot be patched, but an empty frame loads as soon as it joins the page.
  scope.document.addEventListener("load", ({ target }) => target.contentWindow, true);
}
