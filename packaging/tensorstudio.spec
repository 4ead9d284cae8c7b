# A folder that runs with no Python installed: `make bundle` writes dist/tensorstudio/.
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
# The methods and the file formats are imported by name, and imagecodecs loads its codecs that way too.
named = collect_submodules("tensorstudio") + collect_submodules("imagecodecs")
named.append("imageio.plugins.pillow")

analysis = Analysis(
    [str(root / "tensorstudio" / "__main__.py")],
    pathex=[str(root)],
    datas=[
        (str(root / "resources"), "tensorstudio/resources"),
        (str(root / "tensorstudio" / "__init__.pyi"), "tensorstudio"),
        (str(root / "LICENSE"), "."),
        *collect_data_files("dcm2niix"),  # The program itself.
        *copy_metadata("imageio"),  # It reads its own version from there.
    ],
    hiddenimports=[*named, *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg"))],
    excludes=["tkinter", "cv2", "bm3d", "bm4d", "tensorly", "pytest", "mypy"],
    # numba caches a compiled kernel only if it can see the source file.
    module_collection_mode={"tensorstudio": "py"},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="tensorstudio")
COLLECT(program, analysis.binaries, analysis.datas, name="tensorstudio")
