// A page's style sheet may stretch frames over a box that has no height of its own. A video that
// has taken a frame's place is stretched likewise, or the box would hide it.

addEventListener("DOMContentLoaded", () => {
  for (const video of document.querySelectorAll("video[data-sitecopy-film]")) {
    const frame = document.createElement(video.dataset.sitecopyFilm);
    frame.className = video.className;
    video.before(frame);
    if (getComputedStyle(frame).position === "absolute") {
      Object.assign(video.style, { position: "absolute", inset: 0, width: "100%", height: "100%" });
    }
    frame.remove();
  }
});
