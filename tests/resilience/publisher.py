"""A process that publishes into one data folder from each warehouse named on its input."""

import sys
from functools import cache

from pipelines.parts import reviews_part
from pipelines.settings import load_settings
from pipelines.warehouse.connection import connect
from pipelines.warehouse.publish import publish

if __name__ == "__main__":
    settings = load_settings(sys.argv[1])
    part = reviews_part(settings)
    warehouse = cache(connect)
    for line in sys.stdin:
        publish(warehouse(line.strip()), part, settings.folder.snapshot(part.name))
