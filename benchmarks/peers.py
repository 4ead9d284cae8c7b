"""The other tools. Each takes the values (zero in the gaps), `observed` and the true σ."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def unchanged(values, observed, sigma):
    return values


def biharmonic(values, observed, sigma):
    """scikit-image's, on each channel of each frame or slice."""
    from skimage.restoration import inpaint_biharmonic

    plane = (1, 2) if values.ndim == 4 else (0, 1)
    values, observed = (np.moveaxis(each, plane, (-2, -1)) for each in (values, observed))
    filled = np.empty(values.shape)
    for at in np.ndindex(values.shape[:-2]):
        filled[at] = inpaint_biharmonic(values[at], ~observed[at])
    return np.moveaxis(filled, (-2, -1), plane)


def tensorly_cp(values, observed, sigma):
    import tensorly
    from tensorly.decomposition import parafac

    values, mask = np.float32(values), np.float32(observed)  # It is quicker so.
    return tensorly.cp_to_tensor(parafac(values, 50, 300, "random", mask=mask, tol=0, random_state=0))


def fsr(values, observed, sigma):
    import cv2

    picture, filled = np.uint8(np.rint(255 * values[..., ::-1])), np.zeros(values.shape, np.uint8)
    cv2.xphoto.inpaint(picture, np.uint8(observed[..., 0]) * 255, filled, cv2.xphoto.INPAINT_FSR_FAST)
    return filled[..., ::-1] / 255


def bm3d(values, observed, sigma):
    import bm3d

    return (bm3d.bm3d_rgb if values.ndim == 3 else bm3d.bm3d)(values, sigma)


def bm4d(values, observed, sigma):
    """A colour video goes channel by channel, in the opponent basis."""
    import bm4d

    if values.ndim == 3:
        return bm4d.bm4d(values, sigma)
    channels = np.moveaxis(values @ _OPPONENT.T, -1, 0)
    return np.stack([bm4d.bm4d(np.ascontiguousarray(channel), sigma) for channel in channels], -1) @ _OPPONENT


def best_blur(clean):
    """The Gaussian blur whose width is chosen by looking at the clean picture."""
    from scipy.ndimage import gaussian_filter

    def blur(values, observed, sigma):
        blurs = (gaussian_filter(values, (width, width, 0)) for width in np.arange(0.4, 2.1, 0.1))
        return min(blurs, key=lambda blurred: np.square(blurred.clip(0, 1) - clean).sum())

    return blur


def bm3dcpu(values, sigma):
    """Return BM3DCPU's result for a colour picture, and its CPU seconds. It runs in `BM3DCPU_PYTHON`.

    It does best when told 1.4 times the true σ.
    """
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "given.npy"), Path(folder, "result.npy")
        np.save(given, np.float32(np.moveaxis(values @ _OPPONENT.T, -1, 0)))
        script = Path(__file__).with_name("bm3dcpu.py")
        command = [os.environ["BM3DCPU_PYTHON"], "-I", script, given, result, str(1.4 * 255 * sigma)]
        seconds = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return np.moveaxis(np.load(result), 0, -1) @ _OPPONENT, seconds
