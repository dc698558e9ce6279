"""For scrapyd-deploy, which would write a setup.py of its own. pyproject.toml has the facts."""

import compileall
from py_compile import PycInvalidationMode

from setuptools import setup
from setuptools.command.bdist_egg import bdist_egg


class CompiledEgg(bdist_egg):
    """Scrapyd imports from the zip, where only a .pyc beside its source spares each job from
    compiling. A node with another Python passes over those.
    """

    def call_command(self, name, **options):
        command = super().call_command(name, **options)
        if name == "install_lib":
            compileall.compile_dir(
                self.bdist_dir,
                quiet=1,
                force=True,
                legacy=True,
                stripdir=self.bdist_dir,
                invalidation_mode=PycInvalidationMode.UNCHECKED_HASH,
            )
        return command


setup(cmdclass={"bdist_egg": CompiledEgg})
