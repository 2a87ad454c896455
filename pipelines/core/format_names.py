"""Names of the input formats that code outside their adapters refers to."""

FACTS_FORMAT = "Closeout facts"
OWN_EXPORT_FORMAT = "Closeout's own export"
SWITCHBOARD_FORMAT = "Switchboard events"
