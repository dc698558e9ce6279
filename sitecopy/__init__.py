"""Copy a website into a folder that opens from disk."""

import sys

from sitecopy.util.moved import MovedModules

__version__ = "0.3.0"

sys.meta_path.append(MovedModules())
