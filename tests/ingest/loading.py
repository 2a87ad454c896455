"""A data folder whose warehouse is in memory, for tests that only load."""

from pipelines.core.times import from_ms, parse_ms
from pipelines.ingest.discovery import ledger_name
from pipelines.producers.inputs import load_inputs
from pipelines.warehouse.connection import connect, records
from tests.support.folder import AS_OF, Folder


class LoadOnlyFolder(Folder):
    def __init__(self, root):
        super().__init__(root)
        self.connection = connect()

    def load(self, as_of=AS_OF, paths=(), reread=(), **options):
        settings, clock = self.settings, from_ms(parse_ms(as_of))
        names = [ledger_name(settings.folder, path) for path in reread]
        return load_inputs(self.connection, settings, clock, paths, reread=names, **options).reads

    def sql(self, query):
        return records(self.connection, query)
