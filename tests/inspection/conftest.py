import nibabel as nib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import tensorstudio as ts

_TURNS = {
    "straight": np.eye(3),
    "flipped": np.diag([-1, 1, -1]),
    "sagittal": np.array([[0, 0, -1], [1, 0, 0], [0, 1, 0]]),
    "oblique": Rotation.from_euler("xyz", (17, -9, 31), degrees=True).as_matrix() @ np.diag([-1, 1, 1]),
}


@pytest.fixture(params=_TURNS)
def turn(request):
    return _TURNS[request.param]


@pytest.fixture
def scan(tmp_path):
    """Write values with nibabel, centred near the origin, and return them as both programs read them."""

    def make(values, turn, sizes=(1.5, 2, 3), name="scan", units=("mm", "sec"), step=None):
        steps = turn * sizes
        affine = nib.affines.from_matvec(steps, -steps @ np.array(values.shape[:3]) / 2 + 0.137 * sizes[0])
        image = nib.Nifti1Image(values.astype(np.float32), affine)
        image.header.set_xyzt_units(*units)
        if step:
            image.header["pixdim"][4] = step
        nib.save(image, path := tmp_path / f"{name}.nii")
        return ts.load(path), nib.load(path, mmap=False)

    return make
