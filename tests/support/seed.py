"""The seed of the property tests: 1, unless CLOSEOUT_SEED gives another (see `make test-seeds`)."""

import os

import pytest

SEED = int(os.environ.get("CLOSEOUT_SEED", "1"))

# For a test of the generators: any one draw may miss a rare case, and that is no fault.
needs_the_fixed_seed = pytest.mark.skipif(SEED != 1, reason="needs CLOSEOUT_SEED=1")
