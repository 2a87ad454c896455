"""Combines the rows of many data folders in one ClickHouse. Each folder is called a site."""
