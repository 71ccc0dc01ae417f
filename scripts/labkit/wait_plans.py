"""Draws a program whose workers wait for something that is no known pool, and its truth."""

import random
from dataclasses import dataclass
from typing import Any

from labkit import host, plans, recipes

SERVERS = ["tomcat", "jetty", "undertow"]
TEAMS = ["executor", "executor", "executor", "threads", *SERVERS]
# The obstacles, by what they cause once they hang.
STALLS = ["socket", "url", "http-client", "look-up", "process", "log", "convoy"]
STALLS += ["bulkhead", "queue-pool", "monitor-pool", "reply", "mount", "pattern"]
# Outside a server, these have the stacks and the heap of an executor that is only busy.
STALLS_OF_SERVERS = ["sum", "sleep-loop"]
CIRCLES = ["monitors", "locks", "class-cycle", "superclass"]
CIRCLES += ["fork-join", "guava", "coroutines", "limited-coroutines", "own-queue"]
CIRCLES += ["latch", "termination"]
# More than a few such workers would starve the programs that run beside them.
COMPUTING = ["sum", "pattern"]
LOOPS = ["netty", "reactor"]
NEWEST_JDK_WITHOUT = {"http-client": 8, "look-up": 8}
BYSTANDERS = ["consumers", "listeners", "backlog", "heartbeat", "rate-limiter"]


@dataclass(frozen=True)
class Plan:
    """The options of `acme.waits.Program`, and the JVM that runs it."""

    team: str
    workers: int
    obstacle: str
    fate: str
    millis: int
    warm_up: int
    bystanders: str
    jdk: int
    gc: str

    def recipe(self) -> recipes.Recipe:
        """How to record it. The servers are shared, so the caller adds their options."""
        options = {k.replace("_", "-"): v for k, v in vars(self).items() if k not in ("jdk", "gc")}
        changes = {"services": [], "options": options, "jdk": self.jdk, "gc": self.gc}
        return recipes.scenarios()["waits"].varied(changes)

    def answer(self, happened: dict[str, Any]) -> dict[str, Any]:
        """The right verdicts, and the highest grade that a cause may have."""
        goes_on = happened["done_after"] > 0
        if goes_on != (self.fate != "hangs") or happened["failed"]:
            raise host.LabError(f"the program did not do as planned: {happened}")
        is_a_circle = self.fate == "hangs" and self.obstacle in CIRCLES
        if self.fate != "hangs":
            verdict = "healthy"
        elif self.obstacle in LOOPS:
            verdict = "event-loop-blocked"
        else:
            verdict = "deadlock" if is_a_circle else "workers-stalled"
        return {
            "verdicts": [verdict],
            "highest_grades": {"workers-stalled": "likely", "event-loop-blocked": "likely"},
            "shows_in_threads": True,
            "stuck": None if is_a_circle else [],
        }


def draw(seed: int) -> Plan:
    """The same plan for the same seed."""
    dice = random.Random(seed)
    obstacle = dice.choice([*STALLS, *STALLS_OF_SERVERS, *CIRCLES, *LOOPS])
    jdk = dice.choice(
        [jdk for jdk in plans.COLLECTORS if jdk > NEWEST_JDK_WITHOUT.get(obstacle, 0)]
    )
    return Plan(
        team=dice.choice(SERVERS if obstacle in STALLS_OF_SERVERS else TEAMS),
        workers=dice.choice([4] if obstacle in COMPUTING else [4, 6, 10, 24]),
        obstacle=obstacle,
        fate=dice.choice(["hangs", "hangs", "hangs", "busy", "busy", "quiet"]),
        millis=dice.choice([20, 100, 400]),
        warm_up=dice.choice([0, 30]),
        bystanders=" ".join(dice.sample(BYSTANDERS, dice.randrange(3))),
        jdk=jdk,
        gc=dice.choice(plans.COLLECTORS[jdk]),
    )
