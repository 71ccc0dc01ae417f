package acme.sessions;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Each holder waits for the result of a task that needs a session from the same pool. */
public final class FutureAndPool implements Scenario {
    private static final int CAPACITY = 3;

    private final Sessions sessions = new Sessions(CAPACITY);
    private final ExecutorService lookups = Executors.newFixedThreadPool(2 * CAPACITY, Threads.named("lookup"));
    private final CountDownLatch allHold = new CountDownLatch(CAPACITY);

    @Override
    public void provoke() {
        for (int number = 1; number <= CAPACITY; number++) {
            Truth.stuck(Threads.start("request-" + number, this::render).getName());
        }
        sessions.ledger.await(CAPACITY, CAPACITY);
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private void render() throws Exception {
        Session session = sessions.borrow();
        Lab.meet(allHold);
        Runnable lookup = Threads.job(sessions::query);
        if (Lab.flag("completable")) {
            CompletableFuture.runAsync(lookup, lookups).join();
        } else {
            lookups.submit(lookup).get();
        }
        sessions.giveBack(session);
    }
}
