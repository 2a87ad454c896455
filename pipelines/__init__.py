"""Closeout: whatever agents write in, a report that can be trusted out."""

import sys

from pipelines.core.moved import OldNames

sys.meta_path.append(OldNames())
