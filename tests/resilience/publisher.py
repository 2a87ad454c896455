"""A process that publishes into one data folder from each folder named on its input."""

import sys

from pipelines.core.settings import load_settings
from pipelines.operations.parts import reviews_part
from pipelines.warehouse.publish import publish
from tests.support.folder import Folder

if __name__ == "__main__":
    settings = load_settings(sys.argv[1])
    part = reviews_part(settings)
    for line in sys.stdin:
        with Folder(line.strip()).opened(part.name) as built:
            publish(built, part, settings.folder.snapshot(part.name))
