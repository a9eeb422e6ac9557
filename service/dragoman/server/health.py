"""Says what is wrong with a server's engines, if anything is."""

from dragoman.engine.monitoring import EngineStatus
from dragoman.server.peers import Peers

# A step takes well under a second, so this much silence is no mere slow moment.
STALLED_SECONDS = 30


def own_fault(status: EngineStatus, peers: Peers) -> str | None:
    """Judge this process's engine, and tell the other processes how it is."""
    peers.report_engine(alive=status.alive, stalled_seconds=status.stalled_seconds)
    return _describe(status.alive, status.stalled_seconds)


def fault_elsewhere(peers: Peers) -> str | None:
    faults = (
        _describe(not peers.engines_dead[n], peers.stalled_seconds(n)) for n in peers.others()
    )
    return next(filter(None, faults), None)


def _describe(alive: bool, stalled_seconds: float) -> str | None:
    if not alive:
        return "a decoding thread has stopped or keeps failing"
    if stalled_seconds > STALLED_SECONDS:
        return f"work is waiting and nothing has progressed for {stalled_seconds:.0f} s"
    return None
