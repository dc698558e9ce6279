// The offline runtime: lets a saved page's scripts work from file: as they did on the web.

// The copy's support files call the first four, and adapted scripts the rest.
Object.defineProperty(window, "__sitecopy", {
  value: {
    index: receiveIndex,
    shard: receiveShard,
    body: receiveBody,
    flash: installFlash,
    import: dynamicImport,
    meta: importMeta,
    read,
    owner,
    assigned,
    code: adaptedCode,
    target: assignmentTarget,
  },
});

/** What the page and the frames that it writes have alike. */
function equip(scope) {
  if (scope !== window) Object.defineProperty(scope, "__sitecopy", { value: window.__sitecopy });
  installNetwork(scope, (reference) => absolute(reference) || reference, answer);
  installCookies(scope);
  patchAttributes(scope);
  installMarkup(scope);
  installCode(scope);
  installSelectors(scope);
  installPrivacy(scope);
  installFrames(scope, equip);
}

installStorage();
equip(window);
installHistory();
installNavigation();
installRouters();
installElements();
installStyles();
installModules();
installWorkers();
imitateServiceWorker(new URL(settings.url).origin);

runNow("manifest.js");
preloadBodies();
