"""``closeout alerts``."""

from pipelines.cli.options import Directory, command_group
from pipelines.cli.output import say
from pipelines.core.settings import load_settings

app = command_group("Alert messages.")


@app.command("test")
def send_test(directory: Directory = None) -> None:
    """Send a sample message to the webhook."""
    from pipelines.notify.announce import send_sample

    send_sample(load_settings(directory))
    say("The webhook took the sample message.")
