"""Random loop nests give the same output optimised as with their directives ignored."""

import pytest
from nest_generator import generate


@pytest.mark.parametrize("seed", range(4))
def test_optimised_nests_match_plain_ones(seed, accomp, write):
    suffix, text = generate(seed)
    write({f"nests{suffix}": text})
    plain = accomp("run", "-O0", "--no-openacc", "--no-openmp", f"nests{suffix}").stdout
    assert len(plain.splitlines()) >= 84
    assert accomp("run", f"nests{suffix}", OMP_NUM_THREADS="3").stdout == plain
