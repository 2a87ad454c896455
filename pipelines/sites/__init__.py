"""Many data folders, each a site, with the rows of all in one ClickHouse."""
