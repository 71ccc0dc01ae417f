package acme.cache;

import java.util.concurrent.atomic.AtomicLong;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/**
 * Correct code loses every connection. Jedis 2.9.1, 2.10.0, 2.10.1 and 3.0.0 clear a connection's link to its pool
 * after returning it, by when the next borrower may have it; that borrower's close then returns nothing.
 */
public final class CloseRace implements Scenario {
    private static final int CAPACITY = 4;
    private static final int WORKERS = 16;

    private final Node cache = Node.open("redis", CAPACITY);
    private final AtomicLong served = new AtomicLong();

    @Override
    public void provoke() {
        Threads.start("request", WORKERS, () -> {
            while (true) {
                cache.get("greeting");
                served.incrementAndGet();
            }
        });
        Lab.await("every connection is lost", this::standsStill);
        cache.ledger.lost(CAPACITY);
        cache.ledger.await(0, WORKERS);
        Truth.verdict("leak");
        Truth.allWaitersStuck();
    }

    private boolean standsStill() {
        long before = served.get();
        Lab.pause(1000);
        return served.get() == before && cache.pool.getNumWaiters() == WORKERS;
    }
}
