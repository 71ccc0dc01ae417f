package acme.pools.jdbc;

import acme.pools.Pool;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** A nested borrow on DBCP 1.4 with removeAbandoned. The next request, on a worker that is still free, will break it. */
public final class Dbcp1Reclaiming implements Scenario {
    @Override
    public void provoke() throws Exception {
        Dbcp1 pool = new Dbcp1("reclaiming", true);
        ExecutorService workers = Executors.newFixedThreadPool(2 * Pool.CAPACITY, Threads.named("reclaiming"));
        CountDownLatch dry = new CountDownLatch(Pool.CAPACITY);
        for (int request = 0; request < Pool.CAPACITY; request++) {
            Beans.put("workers", workers).execute(Threads.job(() -> pool.use(() -> {
                Lab.meet(dry);
                pool.query();
            })));
        }
        pool.ledger().finding("timed-deadlock").await(Pool.CAPACITY, Pool.CAPACITY);
        Truth.verdict("timed-deadlock");
    }
}
