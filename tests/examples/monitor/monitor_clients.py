"""What clients see, whatever they send and however they read."""

import itertools
import json
import os
import subprocess
import time

from monitor_harness import PATIENCE, MonitorCase, lines_of, wait_until
from monitor_reference import Event, random_events, random_weights, write_model

GOOD = b'{"account": 7, "amount": 12.5}'
BAD_LINES = {
    "JSON object": [b"hello", b"[1]", b"7", GOOD[:-1], GOOD + GOOD, b'{"account":7,"amount":NaN}', b"[" * 9000]
    + [b'{"account":7,"amount":1,"note":"\xff"}', b'"\\\x00\x1b</script>', "{}".encode("utf-16")],
    '"account"': [b'{"amount":1}']
    + [b'{"account":%s,"amount":1}' % text for text in (b"-1", b"7.5", b"7.0", b'"7"', b"null", b"%d" % 2**64)],
    '"amount"': [b'{"account":7}']
    + [b'{"account":7,"amount":%s}' % text for text in (b"1e999", b"-1e13", b"9" * 400, b'"1"', b"true", b"[1]")],
    "at most 16384": [GOOD.ljust(16385), b"x" * 200_000],
}


class Clients(MonitorCase):
    def test_answers_are_right_and_in_order_and_alerts_follow(self) -> None:
        monitor = self.start("--profile", self.folder / "profile")
        # With three accounts, their unusual payments overlap.
        events = random_events(1, 2000, range(3)) + random_events(2, 3000, range(2**64 - 200, 2**64))
        answers = monitor.connect().ask(events)
        self.assertGreater(self.check(events, answers), 100)

        flagged = [
            (*event, answer["count"]) for event, answer in zip(events, answers, strict=True) if answer["flagged"]
        ]
        self.assertGreater(len(flagged), 20)
        wait_until(lambda: monitor.metric("alerts_total") == len(flagged))
        alerts = [json.loads(line) for line in monitor.get("/alerts")[1].splitlines()]
        self.assertEqual(len(alerts), min(len(flagged), 100))
        self.assertLessEqual({(alert["account"], alert["amount"], alert["count"]) for alert in alerts}, set(flagged))

        self.assertEqual(monitor.metric("events_total"), len(events))
        self.assertEqual(monitor.get("/health?probe=1"), (200, "healthy\n"))
        self.assertEqual(monitor.get("/health", "HEAD"), (200, ""))
        self.assertEqual([monitor.get("/absent")[0], monitor.get("/health", "DELETE")[0]], [404, 405])
        self.assertRegex(monitor.get("/metrics")[1], r'troupe_messages_total{.*"monitor::Account".*Payment"} 5000')
        self.assertIn("monitor::Account", monitor.get("/profile")[1])
        monitor.stop()
        for name in ("report.html", "report.json", "trace.json"):
            self.assertIn("monitor::Account", (self.folder / "profile" / name).read_text())

    def test_each_bad_line_gets_an_error_and_untidy_ones_count(self) -> None:
        self.assertIn("raise --memory", self.refusal("--accounts", 10**8))
        monitor = self.start("--accounts", 2)
        client = monitor.connect()
        bad = [(cause, line) for cause, lines in BAD_LINES.items() for line in lines]
        for number, (cause, line) in enumerate(bad):
            client.socket.sendall(GOOD + b"\n" + line + b"\n")
            good, error = client.read(2)
            self.assertEqual((good["count"], error["line"]), (number + 1, 2 * number + 2))
            self.assertIn(cause, error["error"], line[:50])

        # Two new accounts at once would race for the last place.
        (second,) = client.ask([(8, 1e12)])
        third, again = client.ask([(9, 1), (8, -1e12)])
        self.assertEqual((second["count"], again["count"]), (1, 2))
        self.assertIn("--accounts", third["error"])
        self.assertEqual(monitor.metric("errors_total"), len(bad) + 1)

        untidy = b"\xef\xbb\xbf" + GOOD + b"\r\n\r\n \t\n\n" + GOOD.ljust(16384) + b"\n"
        untidy += b'{"card": {"account": 1%s}, "amount": 125e-1, "\\u0061ccount": 7}\n' % (b"0" * 30) + GOOD
        client = monitor.connect()
        client.send_in_background((untidy[at : at + 2] for at in range(0, len(untidy), 2)), then_end=True)
        self.assertEqual([answer["count"] - len(bad) for answer in client.read_to_end()], [1, 2, 3, 4])
        monitor.stop()

    def test_all_the_accounts_that_are_allowed_fit_and_bursts_leave_no_memory_behind(self) -> None:
        self.assertIn("at least 25MiB", self.refusal("--memory", "24MiB", "--threads", 4))
        monitor = self.start(memory="20MiB")
        client, accounts = monitor.connect(), range(4 * 960)
        events: list[Event] = [(account, 1) for account in accounts for _ in range(3)]
        self.check(events, client.ask(events))
        self.assertIn("--accounts", client.ask([(len(accounts), 1)])[0]["error"])

        def burst(part: range) -> int:
            """An account's later payments arrive while its first is being scored."""
            for first in part[::40]:
                events = [(account, amount) for account in range(first, first + 40) for amount in (1e3, 1e6, 1e9)]
                self.assertEqual(self.check(events, client.ask(events)), len(events))
            return monitor.metric("memory_bytes")

        before = burst(accounts[:840])
        self.assertLess(burst(accounts[840:]) - before, 100 * 3000)
        monitor.stop()

    def test_an_idle_connection_is_probed(self) -> None:
        monitor = self.start("--plain")
        client = monitor.connect()
        client.ask([(1, 1)])
        # The kernel's timer 2 is that of keep-alive.
        wait_until(lambda: monitor.socket_row(client)[5].startswith("02:"))
        monitor.stop()

    def test_a_client_that_does_not_read_or_never_ends_its_line_takes_little_and_slows_nobody(self) -> None:
        monitor = self.start()
        other, deaf, endless = monitor.connect(), monitor.connect(), monitor.connect()
        events = random_events(3, 300, range(10, 20))
        self.check(events, other.ask(events))

        before = monitor.memory()
        endless.socket.sendall(b"x" * (64 << 20))
        self.assertLess(monitor.memory() - before, 32 << 20)
        endless.socket.sendall(b"\n" + lines_of([(1, 1)]))
        self.assertEqual([answer.get("count") for answer in endless.read(2)], [None, 1])

        # Its short lines have long answers, which soon fill the sockets.
        deaf.send_in_background(itertools.repeat((GOOD + b"\n" + b"?\n" * 99) * 10))
        taken = [(0, 0)]

        def stands_still() -> bool:
            """Neither are its answers written, nor its lines read."""
            time.sleep(0.3)
            taken.append((monitor.metric("errors_total"), deaf.chunks_sent))
            return taken[-1] == taken[-2] and taken[-1][0] > 1

        wait_until(stands_still)
        for client in (other, endless):
            self.check(events, client.ask(events))
        self.assertEqual([answer["count"] for answer in deaf.read(2000)[::100]], list(range(1, 21)))
        deaf.socket.shutdown(2)
        deaf.close()
        wait_until(lambda: monitor.metric("connections") == 2)
        monitor.stop()

    def test_the_load_generator_accepts_both_versions_and_notices_another_model(self) -> None:
        model = self.folder / "model.safetensors"
        write_model(model, random_weights(4))

        def drive(port: int, *arguments: object) -> subprocess.CompletedProcess[str]:
            command = [os.environ["MONITOR_LOAD"], "--port", port, "--accounts", 200, "--events", 3001, *arguments]
            return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE)

        for version in ((), ("--plain",)):
            monitor = self.start("--model", model, *version)
            right = drive(monitor.port, "--model", model, "--rate", 20_000)
            self.assertRegex(right.stdout, r"(?s)3001 answers are right: [1-9]\d* scored.*p99 \d", right.stderr)
            wrong = drive(monitor.port)
            self.assertEqual(wrong.returncode, 1)
            self.assertIn("wrong answer", wrong.stderr)
            monitor.stop()
