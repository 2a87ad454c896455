"""Sends mail over SMTP. A server's reply can echo the password, so errors show only its code."""

import os
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate

from pipelines.core.digest_settings import Mail
from pipelines.core.errors import CloseoutError

PASSWORD_VARIABLE = "CLOSEOUT_SMTP_PASSWORD"
TIMEOUT_SECONDS = 30
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class RefusedError(CloseoutError):
    """The server refused one message. It may still take the others."""


@contextmanager
def open_smtp(mail: Mail) -> Iterator[smtplib.SMTP]:
    """Connect, verify the server's certificate, and log in if there is a user."""
    password, port = os.environ.get(PASSWORD_VARIABLE, ""), mail.port or _PORTS[mail.security]
    if mail.user and not (password and f"{mail.user}{password}".isascii()):
        raise CloseoutError(f"Set {PASSWORD_VARIABLE}. It and the `user` must be ASCII.")
    tls = ssl.create_default_context()  # By default smtplib verifies nothing.
    try:
        with closing(
            smtplib.SMTP_SSL(mail.host, port, timeout=TIMEOUT_SECONDS, context=tls)
            if mail.security == "tls"
            else smtplib.SMTP(mail.host, port, timeout=TIMEOUT_SECONDS)
        ) as server:
            if mail.security == "starttls":
                server.starttls(context=tls)
            if mail.user:
                server.login(mail.user, password)
            yield server
            with suppress(OSError):  # The mail has been accepted, whatever happens now.
                server.quit()
    except (OSError, UnicodeError) as error:
        problem = f"The mail server {mail.host}:{port} {_problem(error)}"
        raise CloseoutError(f"{problem}. Check [digest.mail].") from None


def send_mail(
    server: smtplib.SMTP, sender: str, to: str, key: str, subject: str, text: str, html: str
) -> None:
    """Send one message. ``key`` makes its id, by which a mailbox can drop a second copy."""
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Date"], message["Auto-Submitted"] = formatdate(usegmt=True), "auto-generated"
    message["Message-ID"] = f"<{key}@{sender.partition('@')[2]}>"
    message.set_content(text, cte="quoted-printable")
    message.add_alternative(html, subtype="html", cte="quoted-printable")
    try:
        server.send_message(message, sender, [to])
    except smtplib.SMTPRecipientsRefused as error:
        raise RefusedError(f"The mail server refused {to} ({error.recipients[to][0]}).") from None
    except smtplib.SMTPDataError as error:
        raise RefusedError(f"The mail server refused {to} ({error.smtp_code}).") from None


def _problem(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"has a certificate that is not trusted ({error.verify_message.rstrip('.')})"
        case smtplib.SMTPAuthenticationError():
            return f"refused the user and {PASSWORD_VARIABLE} ({error.smtp_code})"
        case smtplib.SMTPNotSupportedError():
            return f"lacks a feature that the settings need ({str(error).rstrip('.')})"
        case smtplib.SMTPResponseException():
            return f"answered {error.smtp_code}"
    return f"could not be reached ({type(error).__name__})"
