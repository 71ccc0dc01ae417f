package acme.slots;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Ledger;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** JedisCluster refreshes its slots by borrowing under a write lock, while every holder needs the read lock. */
public final class SlotRefreshDeadlock implements Scenario {
    private static final int CAPACITY = 2;
    private static final String REFRESHER = "slot-refresher";

    private final RefreshableCluster cluster = new RefreshableCluster();
    private final Map<JedisPool, Ledger> ledgers = new HashMap<>();
    private final CountDownLatch refreshBegun = new CountDownLatch(1);

    @Override
    public void provoke() {
        List<Thread> scanners = new ArrayList<>();
        cluster.getClusterNodes().forEach((endpoint, pool) -> {
            Ledger ledger = Truth.pool(endpoint, CAPACITY, pool::getNumIdle, pool::getNumActive);
            ledgers.put(pool, ledger.waitersCountedBy(pool::getNumWaiters));
            for (int loan = 0; loan < CAPACITY; loan++) {
                scanners.add(Threads.start("scanner-" + (scanners.size() + 1), () -> scan(pool, ledger)));
            }
            ledger.await(CAPACITY, 0);
        });
        startRefresh();
        for (Thread scanner : scanners) {
            Threads.awaitIn(scanner, "getSlotPool", Thread.State.WAITING);
            Truth.blockedBy(scanner.getName(), REFRESHER);
            Truth.stuck(scanner.getName());
        }
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private void startRefresh() {
        Threads.awaitIn(Threads.start(REFRESHER, cluster::refreshSlots), "takeFirst", Thread.State.WAITING);
        // Jedis picks the node to ask at random.
        ledgers.forEach((pool, ledger) -> {
            if (pool.getNumWaiters() == 1) {
                ledger.asking(REFRESHER);
            }
        });
        refreshBegun.countDown();
    }

    private void scan(JedisPool pool, Ledger ledger) throws InterruptedException {
        ledger.asking();
        try (Jedis node = pool.getResource()) {
            ledger.got();
            node.scan("0");
            refreshBegun.await();
            cluster.get("player:1");
        }
    }

    private static JedisPoolConfig poolConfig() {
        JedisPoolConfig config = new JedisPoolConfig();
        config.setMaxTotal(CAPACITY);
        config.setJmxEnabled(false);
        return config;
    }

    private static HostAndPort seed() {
        return new HostAndPort(Lab.HOST, Integer.parseInt(Lab.option("cluster.ports").split(",")[0]));
    }

    /** Opens up the refresh that Jedis runs after a connection error, as in-house pipelines do. */
    private static final class RefreshableCluster extends JedisCluster {
        RefreshableCluster() {
            super(seed(), 20_000, 20_000, 5, Lab.PASSWORD, poolConfig());
        }

        void refreshSlots() {
            connectionHandler.renewSlotCache();
        }
    }
}
