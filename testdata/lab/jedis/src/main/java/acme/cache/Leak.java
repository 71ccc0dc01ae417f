package acme.cache;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.Jedis;

/**
 * Jobs borrow and never give back: "into" says where the connection stays, if anywhere. Nested borrowers may share
 * what is left, so that the leak also looks like a deadlock.
 */
public final class Leak implements Scenario {
    private static final int LEAKED = 8;
    private static final int VICTIMS = 12;
    private static final Map<String, Jedis> OPEN_EXPORTS = new ConcurrentHashMap<>();
    private static final ThreadLocal<Jedis> CURRENT = new ThreadLocal<>();

    private final String into = Lab.option("into");
    private final int nested = Lab.number("nested");
    private final Node cache = Node.open("redis", LEAKED + nested);
    private final ExecutorService jobs = Executors.newFixedThreadPool(LEAKED, Threads.named("job"));

    @Override
    public void provoke() throws Exception {
        // A fixed pool starts a new thread for each of its first tasks, so each worker leaks one.
        for (int job = 0; job < LEAKED; job++) {
            jobs.submit(Threads.job(this::export)).get();
        }
        CountDownLatch allHold = new CountDownLatch(nested);
        Threads.start("nested", nested, () -> borrowTwice(allHold));
        cache.ledger.await(nested, nested);
        Threads.start("request", VICTIMS, () -> cache.get("greeting"));
        cache.ledger.await(nested, nested + VICTIMS);
        Truth.verdict("leak");
        if (into.equals("nothing")) {
            Truth.allWaitersStuck();
        } else {
            // Code that can still reach the connections could yet give them back.
            Truth.stuckIsDebatable();
        }
        Truth.mentions(into.equals("static-map") ? "OPEN_EXPORTS" : "HGETALL");
    }

    private void export() {
        Jedis jedis = cache.borrow();
        jedis.hgetAll("customers");
        if (into.equals("static-map")) {
            OPEN_EXPORTS.put(Threads.currentName(), jedis);
        } else if (into.equals("thread-local")) {
            CURRENT.set(jedis);
        }
        cache.ledger.letGo();
    }

    private void borrowTwice(CountDownLatch allHold) {
        Jedis outer = cache.borrow();
        Lab.meet(allHold);
        outer.set("copy", cache.get("original"));
        cache.giveBack(outer);
    }
}
