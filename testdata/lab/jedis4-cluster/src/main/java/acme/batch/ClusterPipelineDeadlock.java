package acme.batch;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Ledger;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.ClusterPipeline;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;

/** Jedis's own ClusterPipeline borrows in the order that keys arrive, and keeps every connection until it is closed. */
public final class ClusterPipelineDeadlock implements Scenario {
    /** One key for each of the three masters, in order: slots 3300, 7365 and 15495. */
    private static final String[] KEYS = {"b", "c", "a"};

    private static final int CAPACITY = 4;
    private static final int HOLDERS = KEYS.length * CAPACITY;
    private static final int LATECOMERS = 6;

    private final String[] ports = Lab.option("cluster.ports").split(",");
    private final JedisCluster cluster = connect(Integer.parseInt(ports[0]));
    private final List<Ledger> ledgers = new ArrayList<>();
    private final CountDownLatch allHold = new CountDownLatch(HOLDERS);

    @Override
    public void provoke() {
        for (String port : ports) {
            String endpoint = Lab.HOST + ":" + port;
            ConnectionPool pool = cluster.getClusterNodes().get(endpoint);
            ledgers.add(Truth.pool(endpoint, CAPACITY, pool::getNumIdle, pool::getNumActive)
                    .waitersCountedBy(pool::getNumWaiters));
        }
        for (int worker = 0; worker < HOLDERS + LATECOMERS; worker++) {
            if (worker == HOLDERS) {
                Truth.awaitWaiters(HOLDERS);
            }
            int first = worker % KEYS.length;
            Threads.start("batch-" + (worker + 1), () -> loadBatch(first, (first + 1) % KEYS.length));
        }
        Truth.awaitWaiters(HOLDERS + LATECOMERS);
        Truth.verdict("deadlock");
        Truth.mentions("ClusterPipeline");
        Truth.allWaitersStuck();
    }

    private void loadBatch(int firstMaster, int secondMaster) {
        try (ClusterPipeline pipeline = cluster.pipelined()) {
            append(pipeline, firstMaster);
            Lab.meet(allHold);
            append(pipeline, secondMaster);
            pipeline.sync();
        }
    }

    private void append(ClusterPipeline pipeline, int master) {
        ledgers.get(master).asking();
        pipeline.get(KEYS[master]);
        ledgers.get(master).got();
    }

    private static JedisCluster connect(int port) {
        ConnectionPoolConfig config = new ConnectionPoolConfig();
        config.setMaxTotal(CAPACITY);
        config.setJmxEnabled(false);
        return new JedisCluster(
                Collections.singleton(new HostAndPort(Lab.HOST, port)),
                DefaultJedisClientConfig.builder().password(Lab.PASSWORD).timeoutMillis(20_000).build(),
                5,
                config);
    }
}
