"""Draws a program with a pool from a seed, and says what is true of it once it has run."""

import random
from dataclasses import dataclass
from typing import Any

from labkit import host, recipes

JDBC = ["hikari", "hikari", "dbcp2", "druid", "tomcat-jdbc", "c3p0"]
LIBRARIES = ["pool2", "jedis", "httpclient4", *JDBC]
ON_ONE_THREAD = ["local", "wrapper", "collection", "thread-local", "registry", "map", "large-graph"]
HOLDINGS = [*ON_ONE_THREAD, "helper", "task", "callback"]
FATES = ["works", "slow", "leaks", "stalls", "deadlocks", "rescued"]
BYSTANDERS = ["heartbeat", "idle-pool", "dedicated", "pollers", "sleeper", "consumers", "backlog"]
COLLECTORS = {
    8: ["g1", "parallel", "serial", "cms"],
    11: ["g1", "g1", "parallel", "serial"],
    17: ["g1", "g1", "parallel", "serial", "zgc", "shenandoah"],
    21: ["g1", "g1", "parallel", "serial", "zgc", "shenandoah"],
    25: ["g1", "g1", "parallel", "serial", "zgc", "shenandoah"],
}
STALLS = {
    "query": "holder-blocked-on-io",
    "call": "holder-blocked-on-io",
    "sleep": "holder-sleeping",
}
WAIT_OF_VARIANT = {"time-out": "short", "backs-off": "brief"}
KEEP_CALLERS_COMPILED = [
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,acme.generated.Activities::*",
    "-XX:CompileCommand=dontinline,acme.generated.Books::*",
]
HOUR_MS = 3_600_000
LONG_MS = 10_000


@dataclass(frozen=True)
class Plan:
    """The options of `acme.generated.Program`, and the JVM that runs it."""

    library: str
    capacity: int
    wait: str
    holding: str
    activity: str
    fate: str
    variant: str
    others: int
    millis: int
    read_timeout: int
    warm: bool
    bystanders: str
    jdk: int
    gc: str
    garbage: bool
    thread_dump: bool

    def recipe(self) -> recipes.Recipe:
        """How to record it. The servers are shared, so the caller adds their options."""
        of_jvm = ("jdk", "gc", "garbage", "thread_dump")
        options = {k.replace("_", "-"): v for k, v in vars(self).items() if k not in of_jvm}
        changes = {
            "services": [],
            "options": options,
            "versions": {} if self.jdk == min(COLLECTORS) else {"hikari.version": "6.3.0"},
            "jdk": self.jdk,
            "gc": self.gc,
            "flags": KEEP_CALLERS_COMPILED if self.warm else ["-XX:TieredStopAtLevel=1"],
            "all": self.garbage,
            "threads": ["series", *["print"] * self.thread_dump],
            "age": 8,
        }
        return recipes.scenarios()["generated"].varied(changes)

    def answer(self, happened: dict[str, Any]) -> dict[str, Any]:
        """The right verdicts, the true cause first, and the highest grade that a cause may have."""
        return _answer(self, happened)


def draw(seed: int) -> Plan:
    """The same plan for the same seed."""
    dice = random.Random(seed)
    library, fate, holding = dice.choice(LIBRARIES), dice.choice(FATES), dice.choice(HOLDINGS)
    if fate == "rescued" or (fate == "deadlocks" and holding == "callback"):
        holding = dice.choice([*ON_ONE_THREAD, "registry"])
    warm = holding in ON_ONE_THREAD and library != "httpclient4" and dice.random() < 0.35
    capacity = dice.choice([2, 3, 4, 6] if warm or fate == "works" else [1, 2, 3, 4, 6])
    variant = dice.choice(_variants(fate, holding, capacity))
    has_nobody_waiting = fate not in ("works", "slow") and variant != "most" and dice.random() < 0.1
    warm = warm and variant != "polls"
    jdk = dice.choice(list(COLLECTORS))
    return Plan(
        library=library,
        capacity=capacity,
        wait=dice.choice(_waits(library, fate, variant)),
        holding=holding,
        activity=dice.choice(_activities(library, holding, fate, variant)),
        fate=fate,
        variant=variant,
        others=0 if has_nobody_waiting else dice.choice([2, 3, 4, 8]),
        millis=dice.choice([20, 100, 500, 1500]),
        read_timeout=dice.choice([0, HOUR_MS]),
        warm=warm,
        bystanders=" ".join(dice.sample(BYSTANDERS, dice.randrange(4))),
        jdk=jdk,
        gc=dice.choice(COLLECTORS[jdk]),
        garbage=dice.random() < 0.15,
        thread_dump=dice.random() < 0.25,
    )


def _variants(fate: str, holding: str, capacity: int) -> list[str]:
    if fate == "leaks":
        of_its_own = {"local": ["retries"], "thread-local": ["goes-on"]}.get(holding, [])
        return ["same-workers", "idle-workers", *of_its_own]
    if fate == "rescued":
        return ["time-out", "cancel", "time-limiter", *["reaper"] * 3 * (holding == "registry")]
    queued = ["few-threads"] * (holding == "task")
    if fate == "deadlocks":
        return [*["nested", "nested", "lock", "future", *queued * 2] * 2, "polls", "backs-off"]
    if fate == "stalls":
        return ["all", "all", *["most"] * (capacity >= 4), *queued]
    return ["steady"]


def _waits(library: str, fate: str, variant: str) -> list[str]:
    if variant in WAIT_OF_VARIANT:
        return [WAIT_OF_VARIANT[variant]]
    can_fail_fast = library in ("pool2", "jedis") and fate in ("leaks", "stalls")
    must_wait = variant in ("most", "retries")
    return ["endless", "endless", "hour", *["none"] * (can_fail_fast and not must_wait)]


def _activities(library: str, holding: str, fate: str, variant: str) -> list[str]:
    can_query = library in ("jedis", *JDBC) and holding != "callback" and variant != "goes-on"
    never_ends = fate == "stalls" and variant != "most"
    return [
        "compute",
        "sleep",
        "call",
        "latch",
        *["query"] * 2 * can_query,
        *["future"] * never_ends,
    ]


def _answer(plan: Plan, happened: dict[str, Any]) -> dict[str, Any]:
    _confirm(plan, happened)
    right = {
        "works": ["healthy", "saturated"] if happened["waiting"] else ["healthy"],
        # A dump can fall into a moment in which nobody waits, if there are such moments.
        "slow": ["saturated", "healthy"] if happened["lulls"] else ["saturated"],
        "leaks": ["leak"],
        "stalls": [STALLS.get(plan.activity, "holders-stalled")],
        "deadlocks": ["deadlock" if plan.wait == "endless" else "timed-deadlock"],
        "rescued": ["timed-deadlock"],
    }[plan.fate]
    highest = dict.fromkeys([*STALLS.values(), "holders-stalled"], "likely")
    circle = "deadlock" if plan.wait == "endless" else "timed-deadlock"
    if plan.holding == "callback" and plan.fate in ("leaks", "stalls"):
        # A reply that is lost and one that is late are the same to the connection that awaits it.
        right = [*right, "holders-stalled"]
    leaks_into_its_workers = plan.holding == "thread-local" and plan.variant == "same-workers"
    if leaks_into_its_workers or plan.variant == "retries":
        # The workers that have the connections do wait for each other.
        right = [*right, circle]
    if plan.variant == "reaper" and circle not in right:
        # The circle is real. Nothing in a heap says what a scheduled task will do.
        right, highest[circle] = [*right, circle], "likely"
    stuck: dict[str, list[str]] = {} if plan.fate in ("leaks", "deadlocks") else {"stuck": []}
    always_waits = happened["waiting"] > 0 and not happened["lulls"] and plan.wait != "brief"
    shown = {"shows_in_threads": always_waits}
    return {"verdicts": right, "highest_grades": highest, **stuck, **shown}


def _confirm(plan: Plan, happened: dict[str, Any]) -> None:
    """Fail unless the program did what the plan meant it to."""
    long_loans = sum(age >= LONG_MS for age in happened["loan_ages_ms"])
    is_frozen = long_loans == plan.capacity and not happened["returned_before"]
    goes_on = happened["returned_after"] > 0
    if plan.fate in ("works", "slow"):
        as_planned = goes_on and not long_loans
    elif plan.variant == "most":
        as_planned = goes_on and long_loans == plan.capacity - 1
    else:
        as_planned = is_frozen and goes_on == (plan.fate == "rescued")
    if not as_planned or (happened["failed"] and plan.wait not in ("none", "brief")):
        raise host.LabError(f"the program did not do as planned: {happened}")
