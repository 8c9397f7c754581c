"""Time a poll of many slow feeds against asking for the same feeds one after another.

The feeds are served from 127.0.0.1. The poll is the whole command, start-up and storing included;
the yardstick only downloads.
"""

import argparse
import json
import random
import string
import subprocess
import sys
import tempfile
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def make_feed(number: int, items: int) -> bytes:
    rng = random.Random(number)
    words = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(500)]
    body = "".join(
        f"<item><title>Item {n} of feed {number}</title>"
        f"<description>{' '.join(rng.choices(words, k=100))}</description></item>"
        for n in range(items)
    )
    return f'<rss version="2.0"><channel><title>{number}</title>{body}</channel></rss>'.encode()


def start_server(feeds: list[bytes], delay_seconds: float) -> int:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            time.sleep(delay_seconds)
            body = feeds[int(self.path[1:])]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def twinsift(*arguments: str) -> dict:
    command = [sys.executable, "-m", "twinsift", *arguments, "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def time_poll(port: int, feeds: int, items: int, per_host: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        store = f"{folder}/store"
        twinsift("feeds", "add", store, *(f"http://127.0.0.1:{port}/{n}" for n in range(feeds)))
        started = time.perf_counter()
        report = twinsift("feeds", "poll", store, "--allow-private", "--per-host", str(per_host))
        seconds = time.perf_counter() - started
    if report["added"] != feeds * items:
        raise SystemExit(f"The poll did not store every item: {report}")
    return seconds


def time_one_by_one(port: int, feeds: int) -> float:
    started = time.perf_counter()
    for number in range(feeds):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", f"/{number}")
        connection.getresponse().read()
        connection.close()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feeds", type=int, default=200)
    parser.add_argument("--items", type=int, default=10, help="new items in each feed")
    parser.add_argument("--delay-ms", type=int, default=200)
    parser.add_argument("--per-host", type=int, default=100)
    options = parser.parse_args()
    feeds = [make_feed(number, options.items) for number in range(options.feeds)]
    port = start_server(feeds, options.delay_ms / 1000)
    time_poll(port, 1, options.items, 1)  # compiles the kernels, on a first run
    poll = time_poll(port, options.feeds, options.items, options.per_host)
    serial = time_one_by_one(port, options.feeds)
    print(f"one after another {serial:.1f} s, poll {poll:.2f} s: {serial / poll:.1f} times as fast")


if __name__ == "__main__":
    main()
