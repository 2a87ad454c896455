"""A process that publishes into one data folder from each folder named on its input."""

import sys

from pipelines.core.settings import load_settings
from pipelines.engine.run import Run
from pipelines.operations.parts import reviews_part
from pipelines.warehouse.publish import publish

if __name__ == "__main__":
    settings = load_settings(sys.argv[1])
    part = reviews_part(settings)
    for line in sys.stdin:
        with Run(load_settings(line.strip())).locked(None, is_refresh=False) as run:
            publish(run.building(part.name), part, settings.folder.snapshot(part.name), run.builds)
