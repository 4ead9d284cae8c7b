# A folder that runs with no Python installed: `make bundle` writes dist/tensorstudio/.
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
# The methods and the file formats are imported by name, and imagecodecs loads its codecs that way too.
named = collect_submodules("tensorstudio") + collect_submodules("imagecodecs")
named += ["imageio.plugins.pillow", *collect_submodules("loky")]
# What the libraries can use if it is installed, and what comes with the tools for development.
unused = """
    bm3d bm4d cv2 debugpy hypothesis IPython ipykernel jedi mypy networkx pandas pytest setuptools
    tensorly tkinter tornado zmq
""".split()
# Qt's plugins for systems with no desktop, and the libraries that only they need.
unused_files = ["*qeglfs*", "*egldeviceintegrations*", "*Qt6EglFS*", "*qlinuxfb*", "*qminimal*", "*qvnc*"]
unused_files += ["*qvkkhrdisplay*", "*plugins/generic/*"]
# The window is in English, and reads none of the libraries' own samples.
unused_files += ["*Qt6/translations/*", "*/tests/*", "*/test_files/*", "*/sample_data/*"]

analysis = Analysis(
    [str(root / "packaging" / "bundled.py")],
    pathex=[str(root)],
    datas=[
        (str(root / "resources"), "tensorstudio/resources"),
        (str(root / "tensorstudio" / "__init__.pyi"), "tensorstudio"),
        (str(root / "LICENSE"), "."),
        *collect_data_files("dcm2niix"),  # The program itself.
        *copy_metadata("imageio"),  # It reads its own version from there.
    ],
    hiddenimports=[*named, *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg"))],
    excludes=unused,
    # numba caches a compiled kernel only if it can see the source file.
    module_collection_mode={"tensorstudio": "py"},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="tensorstudio")
files = [
    entry
    for entry in analysis.binaries + analysis.datas
    if not any(fnmatch(entry[0], pattern) for pattern in unused_files)
]
folder = Path(COLLECT(program, files, name="tensorstudio").name)

# Symbols are a fifth of the size. PyInstaller's own strip=True will not do: it spoils some of the libraries
# that were patched to go into a wheel, OpenBLAS among them. So each is stripped only if it then still loads.
if sys.platform == "linux" and shutil.which("strip"):
    for library in [path for path in folder.rglob("*.so*") if not path.is_symlink()]:
        lean = library.with_name(f"{library.name}.lean")
        steps = ["strip", "-o", lean, library], ["ldd", lean]
        if all(subprocess.run(step, capture_output=True).returncode == 0 for step in steps):
            lean.replace(library)
        lean.unlink(missing_ok=True)
