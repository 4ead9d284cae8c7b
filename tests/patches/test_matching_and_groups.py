from itertools import product

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from tensorstudio.patches.groups import Patches, with_room
from tensorstudio.patches.matching import Matcher
from tensorstudio.patches.search import Search

extents = st.tuples(st.integers(1, 4), st.integers(1, 12), st.integers(1, 40))
triples = st.tuples(st.integers(1, 3), st.integers(1, 5), st.integers(1, 12))
searches = st.builds(Search, triples, st.integers(1, 40), triples, triples)


def patch_at(block, corner, patch):
    return block[tuple(slice(start, start + side) for start, side in zip(corner, patch, strict=True))]


def random_block(extent, channels):
    return np.random.default_rng(0).random((*extent, channels), np.float32)


@given(extents, searches, st.integers(1, 3))
def test_members_are_the_nearest_patches_of_the_window(extent, search, channels):
    guide, search = random_block(extent, channels), search.within(extent)
    reference = search.references(extent)[len(search.references(extent)) // 2]
    corner = np.unravel_index(reference, extent)
    spans = [
        sorted(range(length - side + 1), key=lambda place: abs(place - at))[: 2 * radius + 1]
        for length, side, at, radius in zip(extent, search.patch, corner, search.radius, strict=True)
    ]
    own = patch_at(guide, corner, search.patch)
    naive = {at: np.square(patch_at(guide, at, search.patch) - own).mean() for at in product(*spans)}

    (members,), (distances,) = Matcher(guide, search)(np.array([reference]))

    assert members[0] == reference
    assert len(set(members)) == search.members
    np.testing.assert_allclose(distances, [naive[np.unravel_index(m, extent)] for m in members], rtol=1e-4)
    np.testing.assert_allclose(distances, sorted(naive.values())[: search.members], rtol=1e-3)


def test_the_reference_leads_its_group_when_all_patches_are_alike():
    search = Search((1, 3, 3), 10, (0, 4, 4), (1, 2, 2))
    references = search.references((1, 20, 20))

    members, _ = Matcher(np.ones((1, 20, 20, 1)), search)(references)

    np.testing.assert_array_equal(members[:, 0], references)


@given(extents, searches, st.integers(1, 3), st.integers(0, 7))
def test_references_cover_the_block_and_average_back_to_it(extent, search, channels, shift):
    assume(search.patch != (1, 1, 1))  # Single values are covered by their groups instead.
    block, search = random_block(extent, channels), search.within(extent)
    members = search.references(extent, shift)[:, None]
    average, twos = Patches(block.shape, search.patch), np.full(len(members), 2, np.float32)

    average.add(
        members,
        average.gather(with_room(block), members, twos),
        np.arange(1, len(members) + 1)[:, None],
        1 / twos,
    )

    np.testing.assert_allclose(average.mean(np.full_like(block, np.nan)), block, atol=1e-5)


def test_overlapping_patches_count_by_their_weights():
    average = Patches((1, 1, 4, 1), (1, 1, 2))

    average.add(
        np.array([[0, 1, 2]]), np.array([[[1, 1], [5, 5]]]), np.array([[3, 1]]), np.ones(1, np.float32)
    )

    assert average.mean(np.full((1, 1, 4, 1), -1)).ravel().tolist() == [1, 2, 5, -1]
