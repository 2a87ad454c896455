"""The seed of the property tests: a new one each run, unless CLOSEOUT_SEED repeats one."""

import os
import secrets

# Through the environment, so that pytest's worker processes share it.
SEED = int(os.environ.setdefault("CLOSEOUT_SEED", str(secrets.randbelow(10**9))))
