"""The formats of MRI research: NIfTI, Analyze, FreeSurfer's MGZ and NRRD."""

from pathlib import Path
from typing import Any

from tensorstudio.data.dataset import Dataset
from tensorstudio.files.format import SCANS, Format, late


class _Nifti(Format):
    def holds(self, data: Dataset) -> bool:
        # A NIfTI file of five axes or more opens as a tensor, and can be saved as it came.
        return super().holds(data) or (data.kind == "tensor" and "nifti" in data.metadata)


class _Pair(Format):
    def files(self, path: Path) -> list[Path]:
        return [path.with_suffix(end.upper() if path.suffix.isupper() else end) for end in (".img", ".hdr")]


_GREY = ("ijk", "ijkt")
_WRITTEN: dict[str, Any] = {"group": "Scans", "floats": (*_GREY, "n"), "bits": 8}  # Colour is 8-bit RGB.
_NIBABEL: dict[str, Any] = {"read": late("scans.nifti:read"), "describe": late("scans.nifti:describe")}
_NIBABEL |= _WRITTEN | {"has_choices": False}
_NRRD: dict[str, Any] = {"read": late("scans.nrrd:read"), "describe": late("scans.nrrd:describe")}
_single, _pair, _mgh = (late(f"scans.nifti:{name}") for name in ("write", "write_pair", "write_mgh"))

NIFTI = _Nifti("NIfTI", (".nii.gz", ".nii"), write=_single, axes=SCANS, masks=("volume",), **_NIBABEL)
PAIR = _Pair("NIfTI or Analyze pair", (".hdr", ".img"), write=_pair, axes=SCANS, **_NIBABEL)
FREESURFER = Format("FreeSurfer", (".mgz", ".mgh"), write=_mgh, axes=_GREY, **_NIBABEL)
NRRD = Format("NRRD", (".nrrd",), write=late("scans.nrrd:write"), axes=SCANS, **_NRRD, **_WRITTEN)
DETACHED_NRRD = Format("NRRD with a detached header", (".nhdr",), "Scans", saved_as=".nrrd", **_NRRD)
