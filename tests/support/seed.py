"""The seed of the property tests: a new one each run, unless CLOSEOUT_SEED repeats one."""

import os
import secrets

import pytest

# Through the environment, so that pytest's worker processes share it.
SEED = int(os.environ.setdefault("CLOSEOUT_SEED", str(secrets.randbelow(10**9))))

# For a test of the generators: any one draw may miss a rare case, and that is no fault.
needs_the_fixed_seed = pytest.mark.skipif(SEED != 1, reason="needs CLOSEOUT_SEED=1")
