// What single_file.py has put before this script.

const ownTag = document.currentScript;
const { pages, files, answers, index } = JSON.parse(ownTag.previousElementSibling.textContent);
ownTag.previousElementSibling.remove();
ownTag.remove();

const hasPages = "page-0" in pages;

/** The search's own scripts ask for the index in this way. */
const load = async (path) => index.files[path];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
