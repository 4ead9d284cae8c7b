"""Run BM3DCPU on GIVEN.npy (channel, y, x), write RESULT.npy, and print the CPU seconds of the filter.

Usage: python bm3dcpu.py GIVEN.npy RESULT.npy SIGMA. It needs Python 3.12 or later, with numpy,
vapoursynth==78 and vapoursynth-bm3dcpu, and nothing of this project.
"""

import sys
from time import process_time

import numpy as np
import vapoursynth as vs


def denoised(planes, sigma):
    def fill(n, f):
        frame = f.copy()
        for index, plane in enumerate(planes):
            np.asarray(frame[index])[:] = plane
        return frame

    blank = vs.core.std.BlankClip(width=planes.shape[2], height=planes.shape[1], format=vs.YUV444PS, length=1)
    clip, options = blank.std.ModifyFrame(blank, fill), {"sigma": sigma, "block_step": 4, "chroma": True}
    frame = clip.bm3dcpu.BM3D(ref=clip.bm3dcpu.BM3D(**options), **options).get_frame(0)
    return np.array([frame[index] for index in range(3)])


if __name__ == "__main__":
    given, sigma = np.load(sys.argv[1]), float(sys.argv[3])
    denoised(given[:, :64, :64], sigma)
    start = process_time()
    result = denoised(given, sigma)
    print(process_time() - start)
    np.save(sys.argv[2], result)
