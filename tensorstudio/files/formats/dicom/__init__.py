"""DICOM, which is only read: scans through dcm2niix, and pictures and cines through pydicom.

Nothing about the patient is carried over.
"""

from pathlib import Path
from typing import Any

from tensorstudio.files.format import Format, late


class _Dicom(Format):
    def recognises(self, path: Path, start: bytes, named: Format | None) -> bool:
        return path.is_dir() or start[128:132] == b"DICM" or path.name == "DICOMDIR"

    def unkept_header(self, path: Path, variable: str | None) -> dict[str, dict[str, Any]]:
        return late("dicom.headers:first_header")(path, variable)

    def result_suffix(self, source: Path) -> str:
        return late("dicom.headers:result_suffix")(source)


_read, _describe = late("dicom.reader:read"), late("dicom.reader:describe")
DICOM = _Dicom("DICOM", (".dcm", ".dicom", ".ima"), "Scans", _read, None, _describe, gradients_beside=False)
