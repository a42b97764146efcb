"""Makes an editable install of a work tree lead to the check's checkout.

Python imports this once it has read the .pth files. places.json, beside it, has the folders.
"""


def _redirect():
    import json, os, sys
    from importlib import machinery, util

    here = os.path.dirname(__file__)
    with open(os.path.join(here, "places.json"), encoding="utf-8") as file:
        places = json.load(file)
    trees = sorted(places["work_trees"], key=len, reverse=True)

    def is_below(path, top):
        return (os.path.realpath(path) + "/").startswith(top + "/")

    def moved(path):
        # A Python that lies in a work tree keeps its own library.
        if not os.path.isabs(path) or is_below(path, sys.prefix) and any(is_below(sys.prefix, t) for t in trees):
            return path
        for tree in trees:
            if is_below(path, tree):
                return places["checkout"] + os.path.realpath(path)[len(tree):]
        return path

    sys.path[:] = [moved(path) for path in sys.path if path != here]
    # setuptools may install a finder in place of a path.
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping, namespaces = getattr(finder, "MAPPING", {}), getattr(finder, "NAMESPACES", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})
            namespaces.update({package: [moved(path) for path in paths] for package, paths in namespaces.items()})

    # This file hides any other of its name.
    other = machinery.PathFinder.find_spec("sitecustomize")
    if other and other.loader:
        sys.modules["sitecustomize"] = module = util.module_from_spec(other)
        other.loader.exec_module(module)


_redirect()
