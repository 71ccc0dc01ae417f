package acme.pools;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import lab.Lab;
import lab.Task;
import lab.Threads;
import lab.Truth;

/** What can happen to a pool that queues callbacks. Each shape returns the finding that it deserves. */
final class AsyncShapes {
    private static final int PENDING = 6;

    private AsyncShapes() {}

    static String stage(String shape, AsyncPool pool) throws Exception {
        pool.useOnce();
        switch (shape) {
            case "idle":
                return "none";
            case "load":
                return load(pool);
            case "silent-peer":
                backlog(pool, pool::slow);
                return "holder-blocked-on-io";
            case "unanswered":
                pool.sendUnanswered();
                return "holder-blocked-on-io";
            case "listeners":
                backlog(pool, pool::listen);
                return "holders-stalled";
            case "leak":
                backlog(pool, pool::leak);
                return "leak";
            case "nested":
                return nested(pool);
            default:
                throw new IllegalArgumentException("no shape named " + shape);
        }
    }

    /** As many chains of requests as the pool admits, each sending its next when the last is answered. */
    private static String load(AsyncPool pool) {
        AtomicInteger served = new AtomicInteger();
        int chains = Pool.CAPACITY + (pool.queues() ? PENDING : 0);
        for (int chain = 0; chain < chains; chain++) {
            keepAsking(pool, served);
        }
        Lab.await("the load is under way", () -> served.get() > 100);
        Truth.moving();
        return "none";
    }

    private static void keepAsking(AsyncPool pool, AtomicInteger served) {
        pool.quick().whenCompleteAsync((answer, error) -> Threads.job(() -> {
            Lab.check(error == null, "a request failed: " + error);
            served.incrementAndGet();
            keepAsking(pool, served);
        }).run());
    }

    /** Every connection is taken, and later requests queue up or are refused. */
    private static void backlog(AsyncPool pool, Task take) throws Exception {
        drain(pool, take);
        if (pool.queues()) {
            queueUp(pool);
        } else {
            Lab.check(pool.quick().toCompletableFuture().isCompletedExceptionally(), "a dry pool took a request");
        }
    }

    /** Every holder asks for a second connection, and later requests queue behind. */
    private static String nested(AsyncPool pool) throws Exception {
        CompletableFuture<Void> dry = new CompletableFuture<>();
        drain(pool, () -> pool.nested(dry));
        dry.complete(null);
        awaitPending(pool, Pool.CAPACITY);
        queueUp(pool);
        if (!pool.waitsForever()) {
            return "timed-deadlock";
        }
        Truth.stuck(pool.ledger().holders());
        return "deadlock";
    }

    private static void drain(AsyncPool pool, Task take) throws Exception {
        for (int loans = 1; loans <= Pool.CAPACITY; loans++) {
            take.run();
            if (pool.lendsToThreads()) {
                pool.ledger().await(loans, 0);
            } else {
                pool.ledger().got();
                pool.ledger().letGo();
                pool.ledger().await(0, 0);
            }
        }
    }

    private static void queueUp(AsyncPool pool) throws Exception {
        for (int request = pool.pending(); request < PENDING; request++) {
            pool.quick();
        }
        awaitPending(pool, PENDING);
    }

    private static void awaitPending(AsyncPool pool, int count) {
        Counter pending = pool::pending;
        Lab.await(count + " callbacks queue up", () -> pending.getAsInt() == count);
    }
}
