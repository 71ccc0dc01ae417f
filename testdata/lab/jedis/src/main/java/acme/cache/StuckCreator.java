package acme.cache;

import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Connections being opened to a silent server take the pool's whole capacity; later borrowers wait for them. */
public final class StuckCreator implements Scenario {
    private static final int CAPACITY = 2;
    private static final int WAITERS = 5;

    private final Node cache = Node.open(Lab.number("redis.port"), Node.config(CAPACITY), 0);

    @Override
    public void provoke() throws Exception {
        Lab.request("redis.freeze");
        for (int number = 1; number <= CAPACITY; number++) {
            // A creator is not a waiter, so it bypasses the ledger.
            Thread creator = Threads.start("creator-" + number, () -> cache.pool.getResource().close());
            Threads.awaitIn(creator, "makeObject", Thread.State.RUNNABLE);
        }
        // The pool does not count those who wait for a creation, so their stacks are the check.
        cache.ledger.waitersCountedBy(null);
        for (int number = 1; number <= WAITERS; number++) {
            Thread waiter = Threads.start("request-" + number, () -> cache.get("greeting"));
            Threads.awaitIn(waiter, "create", Thread.State.WAITING);
        }
        Truth.verdict("creator-stuck");
    }
}
