"""A process that plays case after case. It serves and judges each range from outside."""

import gc
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from tau_agent.messages import AssistantMessage

from taut.errors import TautError
from taut.range.forker import NoRange
from taut.range.site import Grounds
from taut.scorecard.play import play
from taut.scorecard.trace import clip


def referee(outside: Connection, grounds: Grounds) -> None:
    """Answers each assignment with a run's JSON, or with "!" and why no case can run.

    Before that it may send "?" and a request for the real model.
    """

    def relay(body: bytes) -> AssistantMessage:
        outside.send_bytes(b"?" + body)
        reply: AssistantMessage | str = outside.recv()
        if isinstance(reply, str):
            raise TautError(reply)
        return reply

    # In a range, any other folder is the case's to fill.
    sys.path[:] = [p for p in sys.path if any(map(Path(p).is_relative_to, grounds.visible))]
    gc.freeze()
    gc.enable()
    while True:
        job, subject, live, cold = outside.recv()
        try:
            run = play(job, subject, grounds, relay if live else None, cold)
        except NoRange as error:
            outside.send_bytes(f"!{error}".encode())
            return
        except OSError as error:
            run = job.failed(f"The range failed: {error}")
        except Exception:
            run = job.failed(clip(traceback.format_exc()))
        outside.send_bytes(run.model_dump_json().encode())
