package acme.cache;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.Jedis;

/** A service after a burst of requests, with every connection back in its pool. */
public final class IdleService implements Scenario {
    private static final int BURST = 5;

    private final Node cache = Node.open("redis", 8);
    private final ExecutorService handlers = Executors.newFixedThreadPool(BURST, Threads.named("handler"));

    @Override
    public void provoke() {
        CountDownLatch allHold = new CountDownLatch(BURST);
        for (int request = 0; request < BURST; request++) {
            handlers.execute(Threads.job(() -> {
                Jedis jedis = cache.borrow();
                jedis.incr("visits");
                Lab.meet(allHold);
                cache.giveBack(jedis);
            }));
        }
        Lab.await("the burst is over", () -> cache.pool.getNumIdle() == BURST);
        Truth.verdict("healthy");
    }
}
