"""What one worker serves."""

from __future__ import annotations

from collections.abc import Sequence

from ..definitions import Definition, Named, name_of
from ..errors import PremiseError


class Catalog:
    """The definitions, and all that they refer to. Of several versions of a name, the last one listed is current."""

    def __init__(self, definitions: Sequence[Definition]) -> None:
        if not definitions:
            raise PremiseError("config_invalid", "a worker needs a tool, a specialist or a planner to serve")
        for each in definitions:
            if not isinstance(each, Definition):
                raise PremiseError("config_invalid", f"{each!r} has no @tool, @specialist or @planner")
        listed = list(dict.fromkeys(definitions))
        found = list(listed)
        for each in found:
            found.extend(named for named in each.references if named not in found)
        self.all = found[len(listed) :] + listed
        self.by_version = {(each.name, each.version): each for each in self.all}
        self._latest = {each.name: each for each in self.all}
        for each in self.all:
            if self.by_version[each.name, each.version] is not each:
                raise PremiseError("config_invalid", f"{each.name!r} is defined twice with version {each.version}")

    def find(self, wanted: Named) -> Definition | None:
        """By name, the current version; by definition, that very one."""
        return wanted if isinstance(wanted, Definition) and wanted in self.all else self._latest.get(name_of(wanted))
