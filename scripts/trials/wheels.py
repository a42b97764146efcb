"""Packs installed pure Python packages as wheels, in the folders of a package index.

    python wheels.py INDEX NAME...
"""

import importlib.metadata
import pathlib
import sys
import zipfile

for name in sys.argv[2:]:
    package = importlib.metadata.distribution(name)
    folder = pathlib.Path(sys.argv[1], name)
    folder.mkdir(parents=True)
    files = [
        file
        for file in package.files
        if ".." not in file.parts
        and file.suffix != ".pyc"
        and file.name not in ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")
    ]
    record = next(file for file in package.files if file.name == "RECORD")
    stem = f"{name.replace('-', '_')}-{package.version}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for file in files:
            wheel.writestr(str(file), file.read_binary())
        wheel.writestr(str(record), "".join(f"{file},,\n" for file in [*files, record]))
