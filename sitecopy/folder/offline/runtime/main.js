// The offline runtime: lets a saved page's scripts work from file: as they did on the web.

import { answer, preloadBodies, receiveBody } from "./bodies.js";
import { installElements } from "./elements.js";
import { installMarkup } from "./markup.js";
import { dynamicImport, importMeta, installModules } from "./modules.js";
import { assigned, installNavigation, owner, read } from "./navigation.js";
import { installNetwork } from "./network.js";
import { absolute, receiveIndex, receiveShard, runNow } from "./places.js";
import { installStyles } from "./styles.js";
import { installWorkers } from "./workers.js";

// The copy's support files call the first three, and adapted scripts the rest.
Object.defineProperty(window, "__sitecopy", {
  value: {
    index: receiveIndex,
    shard: receiveShard,
    body: receiveBody,
    import: dynamicImport,
    meta: importMeta,
    read,
    owner,
    assigned,
  },
});

installNetwork(window, (reference) => absolute(reference) || reference, answer);
installNavigation();
installElements();
installMarkup();
installStyles();
installModules();
installWorkers();
// Reading a saved page is no visit to report.
navigator.sendBeacon = () => true;

runNow("manifest.js");
preloadBodies();
