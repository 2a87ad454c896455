"""The ``[digest]`` table: where the weekly summary goes."""

from typing import Annotated, Literal

import msgspec

from pipelines.core.section import Section

WEBHOOK = "the webhook"
# A bare address, so that nothing else can reach a header or an SMTP command.
Address = Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9._%+'-]+@[A-Za-z0-9.-]+\Z")]


class Mail(Section, frozen=True, kw_only=True):
    to: Annotated[tuple[Address, ...], msgspec.Meta(min_length=1, max_length=100)]
    sender: Address = msgspec.field(name="from")
    host: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9._:-]+\Z")]
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: Annotated[str, msgspec.Meta(min_length=1)] | None = None

    def __post_init__(self) -> None:
        if self.user and self.security == "none":
            raise ValueError(
                "a `user` needs security `starttls` or `tls`, or its password would be unencrypted"
            )


class Digest(Section, frozen=True):
    webhook: bool = False  # Post to `[alerts] webhook_url`.
    mail: Mail | None = None
    name_people: bool = False

    @property
    def destinations(self) -> list[str]:
        """The webhook, and each address once. Without any, the summary is not set up."""
        addresses = (address.lower() for address in (self.mail.to if self.mail else ()))
        return [*[WEBHOOK] * self.webhook, *dict.fromkeys(addresses)]
