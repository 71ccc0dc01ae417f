package acme.pools;

import java.util.concurrent.atomic.AtomicInteger;
import lab.Lab;
import lab.Threads;
import lab.Truth;

/** What can happen to a pool that queues callbacks. Each shape returns the finding that it deserves. */
final class AsyncShapes {
    private static final int PENDING = 6;

    private AsyncShapes() {}

    static String stage(String shape, AsyncPool pool) throws Exception {
        pool.quick().toCompletableFuture().get();
        pool.ledger().await(0, 0);
        switch (shape) {
            case "idle":
                return "none";
            case "load":
                return load(pool);
            case "silent-peer":
                backlog(pool, pool::slow);
                return "holder-blocked-on-io";
            case "leak":
                backlog(pool, pool::leak);
                return "leak";
            default:
                throw new IllegalArgumentException("no shape named " + shape);
        }
    }

    /** More chains of requests than connections, each sending its next when the last is answered. */
    private static String load(AsyncPool pool) {
        AtomicInteger served = new AtomicInteger();
        for (int chain = 0; chain < Pool.CAPACITY + PENDING; chain++) {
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

    /** Every connection is taken and callbacks queue up. */
    private static void backlog(AsyncPool pool, Runnable take) {
        for (int loan = 0; loan < Pool.CAPACITY; loan++) {
            take.run();
            pool.ledger().got();
            pool.ledger().letGo();
            pool.ledger().await(0, 0);
        }
        for (int request = 0; request < PENDING; request++) {
            pool.quick();
        }
        Counter pending = pool::pending;
        Lab.await("callbacks queue up", () -> pending.getAsInt() == PENDING);
    }
}
