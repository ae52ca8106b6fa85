"""Prints the Python SDK's public API: a line for each public name, with its signature."""

from collections.abc import Iterator

import griffe


def lines(member: griffe.Object | griffe.Alias, path: str) -> Iterator[str]:
    target = member.final_target if isinstance(member, griffe.Alias) else member
    if isinstance(target, griffe.Function):
        kind = "async def" if "async" in target.labels else "def"
        for form in [*(target.overloads or []), target]:
            yield f"{kind} {path}{form.signature(name='_')[1:]}"
    elif isinstance(target, griffe.Attribute):
        is_alias = target.annotation is None and target.parent is not None and target.parent.is_module
        yield f"{path} = {target.value}" if is_alias else f"{path}: {target.annotation or '...'}"
    elif isinstance(target, (griffe.Class, griffe.Module)):
        yield f"{target.kind.value} {path}"
        for name, inner in sorted(target.all_members.items()):
            is_special = name in ("__init__", "__call__") or name.endswith(("enter__", "exit__", "iter__"))
            if is_special or (inner.is_public and not name.startswith("_")):
                yield from lines(inner, f"{path}.{name}")


def main() -> None:
    package = griffe.load("premise", search_paths=["sdk/python/src"], allow_inspection=False)
    print("\n".join(lines(package, "premise")))


if __name__ == "__main__":
    main()
