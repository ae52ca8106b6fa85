"""`python -m premise`."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from ._loading import folder_of, load
from ._probes import probes
from ._serve import SIGNALS, run
from ._sync.worker import Worker
from .errors import PremiseError

_SETTINGS = """It reads PREMISE_SERVER, PREMISE_API_KEY, PREMISE_TLS, PREMISE_TLS_CA, PREMISE_SLOTS, PREMISE_DRAIN_MS
and PREMISE_CREDENTIAL_*. With PREMISE_HTTP_PORT it answers /livez and /readyz, unless it reloads. On SIGTERM or Ctrl-C
it finishes its work, and a second signal ends it at once."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m premise")
    summary = "Serve the tools, specialists and planners in Python files or modules."
    worker = parser.add_subparsers(dest="command", required=True).add_parser(
        "worker", help=summary, description=summary, epilog=_SETTINGS
    )
    worker.add_argument("targets", nargs="+", metavar="FILE_OR_MODULE", help="such as agent.py or shop.agents")
    worker.add_argument("--server", metavar="HOST:PORT", help="the gateway (default: 127.0.0.1:7440)")
    worker.add_argument("--slots", type=int, metavar="N", help="orders at once, for each definition (default: 64)")
    worker.add_argument("--reload", action="store_true", help="start again when a .py file in their folders changes")
    return parser


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("premise: %(message)s"))
    logger = logging.getLogger("premise")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False


def _report(error: PremiseError) -> int:
    print(f"premise: {error} ({error.code})", file=sys.stderr)
    return 2 if error.code in ("config_invalid", "input_invalid") else 1


def _serve(options: argparse.Namespace, on_ready: Callable[[], object], signals: tuple[signal.Signals, ...]) -> int:
    _log_to_stderr()
    try:
        try:
            definitions = load(options.targets)
        except PremiseError:
            raise
        except Exception as error:
            _print_users_frames(error)
            return 2
        worker = Worker(*definitions, server=options.server, slots=options.slots)
        # A reload has two processes at once, which cannot share a port.
        with nullcontext() if options.reload else probes(lambda: worker.ready):
            run(worker, on_ready, signals)
    except PremiseError as error:
        return _report(error)
    return 0


def _print_users_frames(error: Exception) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] in ("premise", "importlib"):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if not options.reload:
        return _serve(options, lambda: None, SIGNALS)
    from ._reload import supervise

    _log_to_stderr()
    try:
        return supervise(partial(_serve, options), [folder_of(target) for target in options.targets])
    except PremiseError as error:
        return _report(error)
