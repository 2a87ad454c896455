"""The weekly summary, against a real SMTP server and a webhook on loopback."""

import shutil
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy

import dagster as dg
import httpx
import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pipelines.core.times import from_ms, parse_ms
from pipelines.definitions import build_definitions
from pipelines.notify.announce import announce_alerts
from pipelines.notify.digest import send_digest
from pipelines.notify.digest_text import last_week
from pipelines.notify.mail import send_mail
from tests.support.command import closeout
from tests.support.events import DAY, T0, own_run
from tests.support.folder import Folder
from tests.support.loopback import Reply, serving

MONDAY = "2026-10-12T09:00:00Z"
PASSWORD = "hush-hush"
TEAM = "<!channel> *pay* <b>é</b>"
READERS = ["ann@example.com", "bob@example.com"]
BUDGETS = f"""
[[budgets]]
name = "{TEAM}"
dollars_a_month = 100
[[budgets]]
name = "Kim's allowance"
match = {{ requester = "kim" }}
dollars_a_month = 10
"""
PEOPLE = "id,name\nkim,Kim Park\nlee,Lee Chan\nsam,Sam Quiet\n"


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """Three weeks in which Kim and Lee each spend $5 a day, but Kim $20 in the last."""
    folder = Folder(tmp_path_factory.mktemp("weeks"))
    (folder.root / "people.csv").write_text(PEOPLE)

    def run(who, day, n):
        times = 4 if who == "kim" and day >= -4 else 1  # T0 is a Friday.
        usage = {"model": "large", "inputTokens": 1000 * times, "dollars": times}
        return own_run(
            f"{who}{day}-{n}",
            "success" if n else "error",
            T0 + day * DAY,
            requester=who,
            usage=[usage],
            labels={"team": TEAM if who == "kim" else "web"},
        )

    days = range(-18, 3)
    folder.write("a.jsonl", [run(w, d, n) for w in ("kim", "lee") for d in days for n in range(5)])
    folder.refresh(MONDAY)
    return folder


@pytest.fixture
def folder(weeks, tmp_path):
    return Folder(shutil.copytree(weeks.root, tmp_path / "copy"))


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    signed = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "both.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


class Mailbox:
    def __init__(self):
        self.messages, self.logins, self.refused = [], [], set()

    @property
    def readers(self):
        return [message["To"] for message in self.messages]

    def authenticate(self, _server, _session, _envelope, _mechanism, login):
        self.logins.append(login.password.decode())
        echo = f"535 {self.logins[-1]} is wrong"
        is_right = self.logins[-1] == PASSWORD
        return AuthResult(success=is_right, handled=False, message=None if is_right else echo)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address in self.refused:
            return "450 Try later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        assert envelope.rcpt_tos == self.readers[-1:]
        return "250 OK"


@contextmanager
def mail_server(certificate=None, security="none"):
    box, options = Mailbox(), {}
    if certificate:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(certificate)
        options = {"ssl_context" if security == "tls" else "tls_context": tls}
    with socket.create_server(("127.0.0.1", 0)) as free:
        box.port = free.getsockname()[1]
    options |= {"authenticator": box.authenticate, "auth_require_tls": False}
    server = Controller(box, "127.0.0.1", box.port, server_hostname="localhost", **options)
    server.start()
    try:
        yield box
    finally:
        server.stop()


def mail_to(box, more='security = "none"', host="localhost"):
    return (
        f'[digest.mail]\nto = {READERS}\nfrom = "closeout@example.com"\n'
        f'host = "{host}"\nport = {box.port}\n{more}\n'
    )


@pytest.fixture
def both(folder):
    """The webhook and the mailbox of a folder that sends to both."""

    def slack(request):
        if slack.status == 200:
            slack.texts.append(request.json["text"])
        return Reply(slack.status)

    slack.texts, slack.status = [], 200
    with serving(slack) as url, mail_server() as box:
        alerts = f'[alerts]\nwebhook_url = "{url}"\npublic_url = "https://dash.example"\n'
        folder.configure(f"{alerts}[digest]\nwebhook = true\n{mail_to(box)}{BUDGETS}")
        yield slack, box


def at(time):
    return from_ms(parse_ms(time))


def digest(folder, *options, now=MONDAY):
    return closeout("digest", "--dir", folder.root, "--as-of", now, *options)


def test_the_preview_has_last_weeks_figures_and_names_people_only_if_asked(folder):
    folder.configure(BUDGETS)
    text = digest(folder, "--dry-run").out

    assert "from 2026-10-05 to 2026-10-11" in text
    assert "$175.00 for 70 runs." in text
    assert "Up $105" in text
    assert "$215.00 of $100.00 in October" in text
    assert "Personal budgets that are over or heading over: 1 of 1." in text
    assert "1 of 3 sent nothing for 7 days" in text
    assert digest(folder, "--dry-run", now="2027-01-01T00:00:00Z").out == text
    assert "Top saving" in text
    assert not any(name in text.lower() for name in ("kim", "lee", "sam ", "quiet"))

    folder.configure(f"[digest]\nname_people = true\n{BUDGETS}")
    text = digest(folder, "--dry-run").out
    assert "“Kim's allowance”: $160.00 of $10.00" in text
    assert "Sam Quiet" in text
    digest(folder).assert_refused("[digest]")


def test_users_text_stays_text(folder, both):
    assert digest(folder).code == 0

    (posted,), message = both[0].texts, both[1].messages[0]
    assert "`&lt;!channel&gt; *pay* &lt;b&gt;é&lt;/b&gt;`" in posted
    assert posted.count("<") == 1
    assert "<https://dash.example/spend/why?from=2026-10-05&amp;to=2026-10-11&amp;" in posted
    assert message["Subject"] == "Closeout: agents' spend from 2026-10-05 to 2026-10-11"
    assert TEAM in message.get_body("plain").get_content()
    html = message.get_body("html").get_content()
    assert ("&lt;b&gt;é" in html, "<b>" in html, "<!channel" in html) == (True, False, False)


def test_each_destination_gets_it_once_whichever_fails(folder, both):
    slack, box = both
    slack.status, box.refused = 500, {READERS[0]}
    first = digest(folder)
    assert (first.code, first.err.count("error: "), box.readers) == (1, 2, READERS[1:])

    slack.status = 200
    digest(folder).assert_refused(f"refused {READERS[0]} (450)")
    box.refused = set()
    assert digest(folder).out == f"Sent the summary to {READERS[0]}.\n"
    assert "already" in digest(folder, now="2026-10-18T23:00:00Z").out
    announce_alerts(folder.settings)  # It sends whatever waits in the outbox.

    assert sum("agents' spend" in text for text in slack.texts) == 1
    assert (sorted(box.readers), "" in slack.texts) == (READERS, False)
    assert b"example.com" not in folder.settings.folder.alert_store.read_bytes()
    digest(folder, now="2026-10-19T09:00:00Z").assert_refused("Refresh first")


def test_it_is_not_sent_again_after_a_kill_or_a_missing_answer(folder, both, monkeypatch):
    def killed_after_mailing(*arguments):
        send_mail(*arguments)
        raise KeyboardInterrupt

    def unanswered(*arguments, real_post=httpx.post, **options):
        real_post(*arguments, **options)
        raise httpx.ReadTimeout("")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("httpx.post", unanswered)
        patch.setattr("pipelines.notify.digest.send_mail", killed_after_mailing)
        send_digest(folder.settings, at(MONDAY))

    assert digest(folder).code == 0
    assert (len(both[0].texts), both[1].readers) == (1, READERS)


def test_overlapping_runs_send_it_once(folder, both):
    with ThreadPoolExecutor(3) as pool:
        now = at(MONDAY)
        sendings = [pool.submit(send_digest, folder.settings, now) for _ in range(3)]
    assert sorted(len(sending.result().sent_to) for sending in sendings) == [0, 0, 3]
    assert (len(both[0].texts), both[1].readers) == (1, READERS)


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_goes_only_to_a_verified_server(folder, certificate, monkeypatch, security):
    login = f'user = "closeout"\nsecurity = "{security}"'
    with mail_server(certificate, security) as box:
        folder.configure(mail_to(box, login))
        digest(folder).assert_refused("Set CLOSEOUT_SMTP_PASSWORD")
        monkeypatch.setenv("CLOSEOUT_SMTP_PASSWORD", "mistyped")
        digest(folder).assert_refused("not trusted")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        folder.configure(mail_to(box, login, host="127.0.0.1"))
        digest(folder).assert_refused("not trusted", "mismatch")
        assert not box.logins

        folder.configure(mail_to(box, login))
        refused = digest(folder)
        refused.assert_refused("refused the user", "535")
        assert "mistyped" not in refused.err
        monkeypatch.setenv("CLOSEOUT_SMTP_PASSWORD", PASSWORD)
        assert (digest(folder).code, box.readers) == (0, READERS)


def test_nothing_is_sent_in_plain_text_unless_the_settings_say_so(folder, monkeypatch):
    monkeypatch.setenv("CLOSEOUT_SMTP_PASSWORD", PASSWORD)
    with mail_server() as box:
        folder.configure(mail_to(box, 'user = "closeout"'))
        digest(folder).assert_refused("STARTTLS")
        folder.configure(mail_to(box, 'user = "closeout"\nsecurity = "none"'))
        digest(folder).assert_refused("unencrypted")
        folder.configure(mail_to(box).replace("closeout@example.com", r"a@b.c\r\nBcc: x@y.z"))
        digest(folder).assert_refused("digest.mail.from")
    assert (box.logins, box.messages) == ([], [])


def test_the_schedule_waits_for_monday_morning_and_retries_until_all_have_it(
    folder, both, monkeypatch
):
    definitions = build_definitions(folder.settings)

    def tick(now):
        for module in ("jobs", "schedules"):
            monkeypatch.setattr(f"pipelines.defs.{module}.utc_now", lambda: at(now))
        answer = definitions.resolve_schedule_def("weekly_digest")(dg.build_schedule_context())
        if isinstance(answer, dg.SkipReason):
            return answer.skip_message
        job = definitions.resolve_job_def("send_digest")
        return job.execute_in_process(raise_on_error=False).success

    assert "08:00" in tick("2026-10-12T07:00:00Z")
    both[1].refused = {READERS[1]}
    assert tick(MONDAY) is False
    both[1].refused = set()
    assert tick("2026-10-14T03:00:00Z") is True
    assert "has been sent" in tick("2026-10-14T04:00:00Z")
    assert "Refresh first" in tick("2026-10-19T09:00:00Z")
    assert (len(both[0].texts), both[1].readers) == (1, READERS)

    folder.configure("[digest]\nname_people = true")
    assert [s.name for s in build_definitions(folder.settings).schedules] == ["daily_refresh"]


def test_the_week_ends_at_local_midnight(folder):
    folder.configure('[report]\ntime_zone = "America/Los_Angeles"')
    before, after = (last_week(folder.settings, at(f"2026-11-02T0{h}:00:00Z")) for h in (7, 8))
    assert before.span == {"from": "2026-10-19", "to": "2026-10-25"}
    assert after.span == {"from": "2026-10-26", "to": "2026-11-01"}
    assert after.until_at - after.from_at == timedelta(days=7, hours=1)
