package acme.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** Every connection awaits a reply from a silent server. One reader may hold a monitor that an executor needs. */
public final class FrozenServer implements Scenario {
    private static final int CAPACITY = 4;
    private static final int WAITERS = 6;

    private final int timeoutMillis = Lab.number("timeout-millis");
    private final int statusWorkers = Lab.number("status-workers");
    private final Object statusBoard = new Object();
    private ExecutorService statusUpdates;
    private Node cache;

    @Override
    public void provoke() throws Exception {
        connect();
        Lab.request("redis.freeze");
        if (statusWorkers > 0) {
            blockStatusUpdates();
        }
        Threads.start("reader", CAPACITY - cache.ledger.holders().size(), () -> cache.get("greeting"));
        cache.ledger.await(CAPACITY, 0);
        Threads.start("request", WAITERS, () -> cache.get("greeting"));
        cache.ledger.await(CAPACITY, WAITERS);
        Truth.verdict("holder-blocked-on-io");
    }

    /** Fills the pool while the server still answers. */
    private void connect() throws Exception {
        boolean tls = Lab.flag("tls");
        if (tls) {
            Tls.trust(Lab.option("redis.certificate"));
        }
        int port = Lab.number("redis.port");
        JedisPool pool = new JedisPool(Node.config(CAPACITY), Lab.HOST, port, timeoutMillis, Lab.PASSWORD, tls);
        cache = new Node(port, CAPACITY, pool);
        List<Jedis> all = new ArrayList<>();
        while (all.size() < CAPACITY) {
            all.add(cache.borrow());
        }
        all.forEach(cache::giveBack);
    }

    private void blockStatusUpdates() {
        statusUpdates = Executors.newFixedThreadPool(statusWorkers, Threads.named("status"));
        statusUpdates.execute(Threads.job(this::updateStatus));
        cache.ledger.await(1, 0);
        for (int update = 0; update < 3 * statusWorkers; update++) {
            statusUpdates.execute(Threads.job(this::updateStatus));
        }
        for (int worker = 2; worker <= statusWorkers; worker++) {
            Truth.blockedBy("status-" + worker, "status-1");
        }
    }

    private void updateStatus() {
        synchronized (statusBoard) {
            cache.get("status");
        }
    }
}
