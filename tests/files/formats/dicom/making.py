"""DICOM files of a known scan."""

import itertools

import nibabel as nib
import numpy as np
import pydicom
from pydicom import uid

from tests.files.making import noise

TURN = nib.eulerangles.euler2mat(0.3, -0.2, 1.0)
LPS = nib.affines.from_matvec(TURN * [0.8, 1.1, 3.0], [10, -20, 30])
RAS = np.diag([-1, -1, 1, 1]) @ LPS
SERIAL = itertools.count(1000)
VOXELS = noise(6, 4, 5, dtype="i2") // 16


def item(**tags):
    made = pydicom.Dataset()
    made.update(tags)
    return made


def position(k):
    return (LPS @ [0, 0, k, 1])[:3].round(5).tolist()


def image(pixels, k=0, series=1, **tags):
    """Return slice `k` of (column, row[, frame]) pixels."""
    made = item(
        SOPClassUID=uid.MRImageStorage,
        SOPInstanceUID=f"2.25.{next(SERIAL)}",
        Modality="MR",
        SeriesInstanceUID=f"2.25.{series}",
        SeriesNumber=series,
        PatientName="Private^Name",
        InstanceNumber=100 - k,
        ImagePositionPatient=position(k),
        ImageOrientationPatient=TURN[:, :2].T.ravel().round(7).tolist(),
        PixelSpacing=[1.1, 0.8],
        SliceThickness=2,
    )
    made.set_pixel_data(pixels.T.copy(), "MONOCHROME2", 12, generate_instance_uid=False)
    made.update(tags)
    return made


def write(folder, images, prefix="IM"):
    """Write files without endings, in an order that is not the slices'."""
    folder.mkdir(exist_ok=True, parents=True)
    for number, each in zip(np.random.default_rng(0).permutation(len(images)), images, strict=True):
        each.save_as(folder / f"{prefix}{number}", enforce_file_format=True)
    return folder


def series(voxels=VOXELS, before=0, **tags):
    """Return slices that are numbered against their order in space, after `before` others."""
    count = voxels.shape[2]
    return [image(voxels[..., k], k, InstanceNumber=before + count - k, **tags) for k in range(count)]


def assert_is_the_scan(data, values=VOXELS):
    """The same values at the same places, in whatever voxel order."""
    found, planted = (
        nib.as_closest_canonical(nib.Nifti1Image(np.float32(voxels), affine))
        for voxels, affine in ((data.values, data.affine), (values, RAS))
    )
    assert np.array_equal(found.dataobj, planted.dataobj)
    assert np.allclose(found.affine, planted.affine, atol=1e-3)
