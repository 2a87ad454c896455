"""A limit on the size of a file stands in for a full disk: a write past it fails."""

from tests.resilience.processes import limited_refresh


def test_a_full_disk_keeps_the_last_report_and_the_next_refresh_catches_up(pending, example, clean):
    snapshot_bytes = pending.settings.folder.snapshot("reviews").stat().st_size

    result = limited_refresh(pending, f"--fsize={snapshot_bytes * 9 // 10}")
    result.assert_refused("File too large")
    assert pending.report() == example.report()
    assert not list(pending.root.rglob("*.draft*"))

    pending.refresh()
    assert pending.report() == clean.report()
