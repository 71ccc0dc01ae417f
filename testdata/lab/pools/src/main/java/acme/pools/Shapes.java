package acme.pools;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import lab.Beans;
import lab.Lab;
import lab.Threads;
import lab.Truth;

/** What can happen to a pool that makes threads wait. Each shape returns the finding that it deserves. */
public final class Shapes {
    public static final int WORKERS = 6;

    private static volatile long checksum;

    private Shapes() {}

    static String stage(String shape, BlockingPool<?> pool) throws Exception {
        switch (shape) {
            case "idle":
                return idle(pool);
            case "load":
                return load(pool);
            case "leak":
                return leak(pool, pool);
            case "leak-total":
                return leak(pool, pool.sibling());
            case "nested":
                return nested(pool, pool);
            case "nested-total":
                return nested(pool, pool.sibling());
            case "silent-peer":
                return silentPeer(pool);
            case "frozen":
                return outage(pool, "postgres.freeze");
            case "down":
                return outage(pool, "postgres.stop");
            default:
                throw new IllegalArgumentException("no shape named " + shape);
        }
    }

    /** Two connections were used, and both are back. */
    private static String idle(BlockingPool<?> pool) throws Exception {
        pool.use(pool::query);
        pool.ledger().await(0, 0);
        return "none";
    }

    /** More workers than connections, all of them well-behaved and none of them resting. */
    private static String load(BlockingPool<?> pool) throws Exception {
        pool.query();
        AtomicInteger served = new AtomicInteger();
        Threads.start(pool.name, WORKERS, () -> {
            while (served.incrementAndGet() > 0) {
                pool.use(Shapes::render);
            }
        });
        Lab.await("the load is under way", () -> served.get() > 10 * WORKERS);
        Truth.moving();
        return "none";
    }

    private static void render() {
        for (int round = 0; round < 200_000; round++) {
            checksum = checksum * 31 + round;
        }
    }

    /** Workers drop every connection, and the same workers then wait with their next requests. */
    public static String leak(BlockingPool<?> leaked, BlockingPool<?> wanted) throws Exception {
        leaked.query();
        ExecutorService workers = Executors.newFixedThreadPool(WORKERS, Threads.named(leaked.name));
        Beans.put(leaked.name + "-workers", workers);
        for (int loan = 0; loan < leaked.room(); loan++) {
            workers.submit(Threads.job(leaked::leak)).get();
        }
        for (int request = 0; request < WORKERS; request++) {
            workers.execute(Threads.job(wanted::query));
        }
        wanted.ledger().await(0, WORKERS);
        if (wanted.waitsForever()) {
            Truth.stuck(wanted.ledger().waiters());
        }
        return "leak";
    }

    /** Every holder asks for a second connection, and later requests queue behind. */
    public static String nested(BlockingPool<?> outer, BlockingPool<?> inner) throws Exception {
        outer.query();
        CountDownLatch dry = new CountDownLatch(outer.room());
        holdAndAsk(outer, dry, inner);
        Lab.await("the pool is dry", () -> dry.getCount() == 0);
        Threads.start(outer.name + "-late", WORKERS - outer.room(), inner::query);
        inner.ledger().await(outer == inner ? outer.room() : 0, WORKERS);
        if (!inner.waitsForever()) {
            return "timed-deadlock";
        }
        Truth.stuck(inner.ledger().waiters());
        return "deadlock";
    }

    /** Empties the outer pool; once the latch is down, each holder asks the inner one. */
    static void holdAndAsk(BlockingPool<?> outer, CountDownLatch dry, BlockingPool<?> inner) {
        Threads.start(outer.name, outer.room(), () -> outer.use(() -> {
            Lab.meet(dry);
            inner.query();
        }));
    }

    /** Every holder waits for a server that does not answer, and later requests queue behind. */
    private static String silentPeer(BlockingPool<?> pool) throws Exception {
        pool.query();
        Threads.start(pool.name, pool.room(), () -> {
            pool.callSilentPeer();
            throw new IllegalStateException("the silent peer has answered");
        });
        pool.ledger().await(pool.room(), 0);
        Threads.start(pool.name + "-late", WORKERS - pool.room(), pool::query);
        pool.ledger().await(pool.room(), WORKERS - pool.room());
        return "holder-blocked-on-io";
    }

    /** The server fails while the pool is still empty. */
    private static String outage(BlockingPool<?> pool, String failure) throws Exception {
        Lab.request(failure);
        Threads.start(pool.name, WORKERS, pool::query);
        pool.ledger().await(0, WORKERS);
        Truth.stuckIsDebatable();
        return "creator-stuck";
    }
}
