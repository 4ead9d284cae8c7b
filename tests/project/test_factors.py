import numpy as np
import pytest
import tensorly as tl
from scipy.io import loadmat

import tensorstudio as ts

DATA = ts.Dataset(ts.sample("astronaut").values[40:100:3, 80:152:3], "image")


def rebuilt(file, prefix=""):
    factors = [file[f"{prefix}factor_{mode}"] for mode in range(3)]
    model = file[prefix + "model"].item()
    if model == "cp":
        product = tl.cp_to_tensor((file[prefix + "weights"].ravel(), factors))
    else:
        product = (
            tl.tr_to_tensor(factors)
            if model == "ring"
            else tl.tucker_to_tensor((file[prefix + "core"], factors))
        )
    return product + file[prefix + "offset"].item()


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
def test_exported_factors_rebuild_the_estimate_in_tensorly(method, tmp_path):
    result = ts.restore(DATA, method=method, max_rank=3)
    for name, read in (("f.npz", np.load), ("f.mat", loadmat)):
        ts.save_factors(tmp_path / name, result)
        np.testing.assert_allclose(rebuilt(read(tmp_path / name)), result.values, atol=0.01)


def test_each_block_says_where_it_lies(tmp_path):
    result = ts.restore(DATA, method="btc", max_rank=3, block_size=16)
    ts.save_factors(tmp_path / "f.npz", result)
    file = np.load(tmp_path / "f.npz")
    last = f"block{file['blocks'] - 1}_"
    assert file["blocks"] > 1
    assert tuple(file[last + "start"] + file[last + "shape"]) == DATA.shape
    # No other block reaches the far corner, so nothing is blended there.
    np.testing.assert_allclose(rebuilt(file, last)[-1, -1], result.values[-1, -1], atol=0.01)


def test_a_baseline_has_none(tmp_path):
    result = ts.restore(DATA, np.eye(20, 24) == 0, "biharmonic")
    with pytest.raises(ts.InputError, match="no factors"):
        ts.save_factors(tmp_path / "f.npz", result)
