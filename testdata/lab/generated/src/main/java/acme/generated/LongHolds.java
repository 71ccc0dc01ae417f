package acme.generated;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import lab.Beans;
import lab.Lab;
import lab.Ledger;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Three pools with long loans: a batch that works, a poller that forgets, and sleepers whose loans are in a map. */
public final class LongHolds implements Scenario {
    private static final Map<Long, Object> BY_THREAD = new ConcurrentHashMap<>();

    @Override
    public void provoke() {
        runBatch();
        leakIntoOwnList();
        sleepWithLoansByThread();
        Truth.verdict("leak");
        Truth.stuckIsDebatable();
    }

    private static void runBatch() {
        Counted pool = Beans.put("batch", new Counted(new JdbcLender("dbcp2", 10, -1), 10, "none"));
        ExecutorService batch = Executors.newFixedThreadPool(2, Threads.named("batch"));
        for (int job = 0; job < 6; job++) {
            batch.execute(Threads.job(() -> {
                Object connection = pool.borrow();
                while (!Thread.interrupted()) {
                    pool.lender.query(connection, 100);
                }
                pool.lender.giveBack(connection);
            }));
        }
        pool.ledger.await(2, 0);
    }

    private static void leakIntoOwnList() {
        Counted pool = Beans.put("polls", new Counted(new PlainLender(4, -1), 4, "leak"));
        new Thread(new Poller(pool), "poller").start();
        pool.ledger.await(0, 1);
        Lab.await("the poller has drained its pool", () -> pool.lent.get() == 4);
    }

    private static void sleepWithLoansByThread() {
        Counted pool = Beans.put("sessions", new Counted(new PlainLender(3, -1), 3, "holder-sleeping"));
        Threads.start("sleeper", 3, () -> {
            bind(pool);
            Lab.pause(Activities.HOUR_MILLIS);
            pool.lender.giveBack(BY_THREAD.remove(Thread.currentThread().getId()));
        });
        pool.ledger.await(3, 0);
        Threads.start("latecomer", () -> bind(pool));
        pool.ledger.await(3, 1);
    }

    private static void bind(Counted pool) throws Exception {
        BY_THREAD.put(Thread.currentThread().getId(), pool.borrow());
    }

    private static final class Poller implements Runnable {
        private final List<Object> opened = new ArrayList<>();
        private final Counted pool;

        Poller(Counted pool) {
            this.pool = pool;
        }

        @Override
        public void run() {
            while (!Thread.interrupted()) {
                Program.attempt(() -> opened.add(pool.borrow()));
                pool.ledger.letGo();
                Lab.pause(300);
            }
        }
    }

    /** A pool to which nothing comes back, with its ledger. */
    private static final class Counted {
        final Lender lender;
        final AtomicInteger lent = new AtomicInteger();
        final Ledger ledger;

        Counted(Lender lender, int capacity, String finding) {
            this.lender = lender;
            ledger = Truth.pool(null, capacity, () -> 0, lent::get).finding(finding);
        }

        Object borrow() throws Exception {
            ledger.asking();
            Object connection = lender.borrow();
            lent.incrementAndGet();
            ledger.got();
            return connection;
        }
    }
}
