// The offline runtime: lets a saved page's scripts work from file: as they did on the web.

import { answer, preloadBodies, receiveBody } from "./bodies.js";
import { installCookies } from "./cookies.js";
import { installElements, patchAttributes } from "./elements.js";
import { installFlash } from "./flash.js";
import { installFrames } from "./frames.js";
import { installHistory } from "./history.js";
import { installMarkup } from "./markup.js";
import { dynamicImport, importMeta, installModules } from "./modules.js";
import { assigned, installNavigation, owner, read } from "./navigation.js";
import { installNetwork } from "./network.js";
import { absolute, receiveIndex, receiveShard, runNow } from "./places.js";
import { installPrivacy } from "./privacy.js";
import { installRouters } from "./routers.js";
import { installSelectors } from "./selectors.js";
import { installStorage } from "./storage.js";
import { installStyles } from "./styles.js";
import { installWorkers } from "./workers.js";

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
  },
});

/** What the page and the frames that it writes have alike. */
function equip(scope) {
  if (scope !== window) Object.defineProperty(scope, "__sitecopy", { value: window.__sitecopy });
  installNetwork(scope, (reference) => absolute(reference) || reference, answer);
  installCookies(scope);
  patchAttributes(scope);
  installMarkup(scope);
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

runNow("manifest.js");
preloadBodies();
