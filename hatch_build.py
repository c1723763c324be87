"""Refuses to build a package that would silently lack its code."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("codegen", "driver", "frontend", "ir", "runtime", "templates")


class SymlinkGuard(BuildHookInterface):
    def initialize(self, version, build_data):
        package = Path(self.root, "src", "accomp")
        broken = [name for name in FOLDERS if not (package / name).is_dir()]
        if broken:
            raise RuntimeError(
                f"src/accomp/{broken[0]} is not a link to a folder. This checkout has lost its "
                "symbolic links: clone again with `git clone -c core.symlinks=true`."
            )
