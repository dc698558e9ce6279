// Loads a data file. It is a script that calls `receive`, since file: allows a page nothing else.

const loaded = new Map();

window.receive = (data) => (document.currentScript.data = data);

function load(path) {
  const fetched = () =>
    new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: path });
      script.onload = script.onerror = () => {
        script.remove();
        if (script.data) resolve(script.data);
        else reject(new Error(`${path} is missing or damaged`));
      };
      document.head.append(script);
    });
  if (!loaded.has(path)) loaded.set(path, fetched());
  return loaded.get(path);
}
