// Modules that import each other in a circle, which only an import map can close.
//
// Firefox takes one import map, before the first module runs. When a circle turns up later, the
// page notes it and loads again, and then has it in that first map.

const NOTE = `sitecopy-circles ${location.pathname}`;
let mapsMade = 0;

function readNote() {
  try {
    return JSON.parse(sessionStorage.getItem(NOTE)) ?? [];
  } catch {
    return []; // the browser refuses storage
  }
}

/** The URLs of the modules that came too late when this page was last open in this tab. */
const lateCircles = readNote();

/** Make each name stand for its blob URL. Resolves to whether the browser took the map. */
async function addImportMap(names) {
  const probe = `sitecopy-map-${++mapsMade}`;
  const imports = { ...names, [probe]: "data:text/javascript," };
  const text = JSON.stringify({ imports });
  document.head.append(
    Object.assign(document.createElement("script"), { type: "importmap", text }),
  );
  return import(probe).then(
    () => true,
    () => false,
  );
}

/** Never resolves, unless loading again has been tried for these URLs and did not help. */
async function reloadWithCircles(urls) {
  const untried = urls.filter((url) => !lateCircles.includes(url));
  if (!untried.length) return;
  const note = () => sessionStorage.setItem(NOTE, JSON.stringify([...lateCircles, ...untried]));
  note();
  addEventListener("unload", note); // after the page's own listeners, which may clear the storage
  location.reload();
  await new Promise(() => {});
}
