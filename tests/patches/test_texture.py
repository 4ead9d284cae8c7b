import numpy as np
import pytest
from scipy import ndimage

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.comparing.held_out import HeldOut
from tensorstudio.data.damage import Damaged
from tensorstudio.patches.texture.holes import wide_holes
from tensorstudio.project.work import Recipe

Y, X = np.mgrid[:112, :112]


def box(top=36, left=36, side=40):
    return (top <= Y) & (top + side > Y) & (left <= X) & (left + side > X)


def grain(seed=0, channels=()):
    noise = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(*Y.shape, *channels)), 0.8, axes=(0, 1)
    )
    return 0.5 + 0.08 * noise / noise.std()


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def detail(values, hole):
    return rms(
        (values - ndimage.gaussian_filter(values, 1.5, axes=(0, 1)))[
            ndimage.binary_erosion(hole, iterations=4)
        ]
    )


def fill(values, hole, kind="image", **settings):
    return ts.restore(ts.Dataset(values, kind), ~hole, **settings)


@pytest.mark.parametrize("hole", [box(), box(0, 0, 30), box(80, 40)], ids=["middle", "corner", "border"])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_the_grain_matches_and_the_shading_follows_the_picture(hole, channels):
    values = (grain(0, channels).T + X.T / 300).T
    result = fill(values, hole)
    assert 0.75 < detail(result.values, hole) / detail(values, hole) < 1.25
    fills = result.values, fill(values, hole, holes="smooth").values
    texture, smooth = (rms(ndimage.gaussian_filter(each - values, 4, axes=(0, 1))[hole]) for each in fills)
    assert texture < 1.4 * smooth
    assert np.array_equal(result.values[~hole], values[~hole])
    assert result.textured == result.filled and "made-up texture" in result.account


def test_fur_keeps_its_detail_where_the_mean_has_none():
    values = ts.sample("cat").values[:112, 60:172]
    hole = box(14, 36)
    smooth, texture = (fill(values, hole, holes=each).values for each in ("smooth", None))
    assert detail(smooth, hole) < 0.5 * detail(values, hole) < 0.75 * detail(texture, hole)


@pytest.mark.parametrize(
    "pattern",
    [np.sin(0.9 * X + 0.4 * Y), (X // 7 + Y // 9) % 2.0, np.tanh(Y - 0.5 * X - 28)],
    ids=["stripes", "checks", "edge"],
)
def test_structure_carries_across(pattern):
    assert rms((fill(pattern, box()).values - pattern)[box()]) < 0.15 * pattern.std()


def test_no_seam_shows_in_a_gradient():
    sky = X / 200 + (Y / 150) ** 2
    error = fill(sky, box()).values - sky
    assert max(np.abs(np.diff(error, axis=axis)).max() for axis in (0, 1)) < 1 / 255


def test_a_seed_repeats_its_fill_and_another_gives_another():
    first, again, other = (fill(grain(), box(), seed=seed).values for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert rms((first - other)[box()]) > 0.5 * grain().std()


@pytest.mark.parametrize("share", [0.5, 0.9, 0.97])
def test_scattered_gaps_are_no_holes_but_may_surround_one(share):
    gaps = np.random.default_rng(0).random((400, 400)) < share
    assert not wide_holes(gaps).any()
    gaps[100:300, 100:300] = True
    holes = wide_holes(gaps)
    assert holes[110:290, 110:290].all() and holes.sum() < 250**2


def test_a_scratch_keeps_the_smooth_fill_even_where_it_leaves_a_hole():
    scratch = (Y >= 50) & (Y < 56)
    smooth, texture = (fill(grain(), box() | scratch, holes=each).values for each in ("smooth", "texture"))
    assert np.array_equal(smooth[:, :28], texture[:, :28]) and not np.array_equal(smooth, texture)
    assert not fill(grain(), scratch).textured


def test_a_scan_gets_texture_only_if_asked():
    scan, hole = np.stack([grain(seed) for seed in range(2)], -1), np.stack([box()] * 2, -1)
    assert not fill(scan, hole, "volume").textured
    assert detail(fill(scan, hole, "volume", holes="texture").values, box()) > 0.7 * detail(scan, box())


def test_texture_comes_only_from_the_source(tmp_path):
    source = X >= 88
    values = np.where(source, 0.5 + 0.2 * np.sin(Y), grain())
    inner = fill(values, box(), texture_source=source).values[42:70, 42:70]
    assert rms(np.diff(inner, axis=1)) < 0.3 * rms(np.diff(inner, axis=0))

    paths = {name: str(tmp_path / f"{name}.npy") for name in ("in", "mask", "source", "out")}
    for name, array in (("in", values), ("mask", box()), ("source", source)):
        np.save(paths[name], array)
    flags = ["--kind", "image", "--mask", paths["mask"], "--texture-source", paths["source"]]
    assert main(["restore", paths["in"], "-o", paths["out"], *flags]) == 0
    assert np.array_equal(np.load(paths["out"])[42:70, 42:70], inner)


@pytest.mark.parametrize("source", [box(0, 0, 11), box(), np.ones((3, 3), bool)])
def test_a_source_with_nothing_to_give_is_refused(source):
    with pytest.raises(ts.InputError, match="texture_source"):
        fill(grain(), box(), texture_source=source)


def test_the_smallest_source_is_enough_and_holding_out_spares_it():
    source = box(0, 100, 12)
    assert fill(grain(), box(), texture_source=source).textured
    source = box(0, 0, 14) | box(98, 98, 14)
    damaged = Damaged(ts.Dataset(grain(), "image"), grain(), box(), texture_source=source)
    held = HeldOut(Recipe(method="nonlocal"), damaged)
    list(held.run)
    assert held.run.problem.observed[source].all()
    assert held.scores().held_out and held.run.result().textured > box().sum()


def test_noise_that_is_removed_is_not_copied():
    clean = 0.5 + 0.3 * np.sin(X / 2)
    noisy = clean + np.random.default_rng(0).normal(0, 0.08, X.shape)
    assert rms((fill(noisy, box(), denoise=True).values - clean)[box()]) < 0.04


def test_what_is_transparent_gives_no_texture_and_alpha_gets_none():
    hidden = X < 30
    alpha = np.where(hidden, 0, 200 + 50 * grain(1)).astype(np.uint8)
    values = np.where(hidden[..., None], [65535, 0, 0], 40000 * grain()[..., None]).astype(np.uint16)
    result = ts.restore(ts.Dataset(values, "image", metadata={"alpha": alpha}), ~box())
    assert np.ptp(result.values[box()], axis=-1).max() < 1
    assert detail(result.values, box()) > 0.7 * detail(values.astype(float), box())
    assert detail(result.data.alpha.astype(float), box()) < 0.4 * detail(alpha.astype(float), box())


@pytest.mark.parametrize("shape", [(1, 60), (9, 60), (11, 60), (30, 30)])
def test_a_picture_with_little_or_nothing_to_copy_is_still_filled(shape):
    values, hole = np.full(shape, 0.25), np.zeros(shape, bool)
    hole[:, 4:28] = True
    assert fill(values, hole).values == pytest.approx(values)


def test_the_std_counts_the_texture_as_error():
    smooth, texture = (fill(grain(), box(), holes=each) for each in ("smooth", "texture"))
    assert texture.std == pytest.approx(np.hypot(smooth.std, texture.values - smooth.values), rel=1e-4)
    assert rms(texture.std[box()]) == pytest.approx(rms((texture.values - grain())[box()]), rel=0.2)
