"""The table of file formats. Each is a `Format`, defined in its own module or package here."""

from pathlib import Path

from tensorstudio.files.format import Format as Format
from tensorstudio.files.formats import arrays, dicom, pictures, scans, tiff, video

# In the order of the dialogs. Where two formats claim a file, the later one has it.
FORMATS: list[Format] = [
    *(pictures.PNG, pictures.JPEG),
    *(video.MP4, video.MATROSKA, video.QUICKTIME, video.WEBM, video.AVI),
    *(scans.NIFTI, scans.PAIR, scans.FREESURFER, scans.NRRD),
    *(tiff.TIFF, pictures.WEBP, pictures.BMP, pictures.GIF),
    *(arrays.NPY, arrays.NPZ, arrays.MATLAB),
    *(scans.DETACHED_NRRD, pictures.HEIC, pictures.OTHERS, video.OTHERS, dicom.DICOM),
]


def format_of(path: Path | str) -> Format | None:
    """Return the format that a name's ending stands for.

    Parameters
    ----------
    path : str or Path
        A file's name. The file is not looked at.

    Returns
    -------
    Format or None
        None if no format has that ending.

    Examples
    --------
    >>> format_of("T1.nii.gz").name
    'NIfTI'
    """
    suffix = suffix_of(path)
    return next((each for each in reversed(FORMATS) if suffix in each.suffixes), None)


def suffix_of(path: Path | str) -> str:
    """Return a name's ending in lower case, with both parts of one such as ".nii.gz".

    Parameters
    ----------
    path : str or Path
        A file's name.

    Returns
    -------
    str
        The ending with its dot, or "" if there is none.

    Examples
    --------
    >>> suffix_of("T1 v1.2.NII.GZ")
    '.nii.gz'
    """
    name = Path(Path(path).name.lower())
    double = Path(name.stem).suffix + name.suffix
    return double if any(double in each.suffixes for each in FORMATS) else name.suffix


def stem_of(path: Path | str) -> str:
    """Return a name without its folder, and without the ending of a known format.

    Parameters
    ----------
    path : str or Path
        The name of a file or a folder.

    Returns
    -------
    str
        The stem. A name with any other ending, such as a DICOM folder's, stays whole.

    Examples
    --------
    >>> stem_of("scans/T1.nii.gz"), stem_of("1.2.840")
    ('T1', '1.2.840')
    """
    name = Path(path).name
    return name[: -len(suffix_of(path))] if format_of(path) else name


def result_suffix(source: Path) -> str:
    """Return the ending that the command gives the result of `source`. With no known ending, it is DICOM."""
    return (format_of(source) or dicom.DICOM).result_suffix(source)
