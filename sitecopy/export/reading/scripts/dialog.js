// A box over the page, for a notice or a menu. The site's styles do not reach into it.

const DIALOG_STYLE = `
  dialog { font: 16px/1.5 sans-serif; color: #111; background: #fff; border: 1px solid #888;
    border-radius: 6px; padding: 0; width: min(30em, 90vw); overflow-wrap: anywhere }
  dialog::backdrop { background: #0008 }
  div { padding: 1em }
  h2 { font-size: 1.2em; margin: 0 }
  ul { list-style: none; padding: 0; margin: .5em 0 0; clear: both }
  a { color: #0645ad }
  li a { display: block; padding: .6em 0 }
  button { font: inherit; padding: .3em .8em; float: right; margin-left: 1em }`;

let openDialog;

function showDialog(heading, ...content) {
  openDialog?.close();
  const close = element("button", { onclick: () => dialog.close() }, "Close");
  const box = element("div", {}, close, element("h2", {}, heading), ...content);
  const dialog = element("dialog", { ariaLabel: heading }, box);
  const host = element("sitecopy-dialog", { style: "all: initial !important" });
  host.attachShadow({ mode: "open" }).append(element("style", {}, DIALOG_STYLE), dialog);
  dialog.onclose = () => host.remove();
  dialog.onclick = (event) => {
    event.stopPropagation();
    if (event.target === dialog || event.target.closest("a")) dialog.close();
  };
  document.documentElement.append(host);
  dialog.showModal();
  openDialog = dialog;
}

function showNotice(reason) {
  const onward = element("p", {}, element("a", { href: "#page-0" }, "List this file's pages"));
  showDialog("This is an archived copy", element("p", {}, reason), hasPages ? onward : "");
}
