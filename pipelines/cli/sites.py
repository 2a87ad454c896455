"""The ``closeout sites`` commands. A site is a data folder that sends rows to ClickHouse."""

from typing import Annotated

import typer

from pipelines.answers.widgets import Table
from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import print_answer, print_line
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import load_settings
from pipelines.core.times import iso
from pipelines.report.engines import CLICKHOUSE
from pipelines.sites.client import open_clickhouse
from pipelines.sites.manifests import read_pointers

app = command_group()


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = None) -> None:
    """List each site's latest refresh and number of run rows."""
    with open_clickhouse(load_settings(directory)) as client:
        manifests = {site: pointer.manifest for site, pointer in read_pointers(client).items()}
    sites = [
        {"site": site, "refreshedAt": iso(manifest.clock), "rows": rows}
        for site, manifest in manifests.items()
        for rows in [sum(month.rows for month in manifest.slices["runs"].values())]
    ]
    cells, empty = [[*map(str, site.values())] for site in sites], "No site has sent its rows yet."
    print_answer(sites, as_json, lambda _: Table(["Site", "Refreshed", "Rows"], cells, 2, empty))


@app.command("take-over")
def take_over_(directory: Directory = None) -> None:
    """Make this folder its site's sender, as after a restore."""
    from pipelines.sites.sending import take_over

    take_over(settings := load_settings(directory))
    print_line(f"The next refresh here replaces the rows of {settings.site} with this folder's.")


@app.command()
def remove(
    site: Annotated[str, typer.Argument(metavar="SITE", help="A name from `sites list`.")],
    directory: Directory = None,
) -> None:
    """Delete a site's rows from ClickHouse. The site's data folder keeps them."""
    from pipelines.sites.sending import remove_site

    remove_site(load_settings(directory), site)
    print_line(f"Removed {site}. If a folder still has that name, its next refresh sends it again.")


@app.command()
def alerts(directory: Directory = None) -> None:
    """Send alerts about silent sites and all sites' runs."""
    from pipelines.notify.announce import announce_alerts

    settings = load_settings(directory)
    if settings.site or not settings.alerts.webhook_url:
        # A site's refreshes share the log of sent alerts, and would mark these as resolved.
        raise CloseoutError("Run this in a folder with [alerts] webhook_url and no site.")
    announced = announce_alerts(settings, CLICKHOUSE)
    if problems := [*filter(None, [announced.error]), *announced.silent_sites]:
        raise CloseoutError(" ".join(problems))
    print_line(f"Open now: {len(announced.headlines)}. Any new alerts were sent.")
