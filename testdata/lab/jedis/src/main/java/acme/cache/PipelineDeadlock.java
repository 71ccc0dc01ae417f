package acme.cache;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.JedisPoolConfig;

/** Batches empty the pools of a ring of masters, then each asks the next master; later requests queue behind. */
public final class PipelineDeadlock implements Scenario {
    private final int capacity = Lab.number("capacity");
    private final int ring = Lab.number("ring");
    private final int workers = Lab.number("workers");
    private final int maxWaitMillis = Lab.number("max-wait-millis");
    private final Cluster cluster = new Cluster(this::connect);
    private final ExecutorService handlers =
            Beans.put("handlers", Executors.newFixedThreadPool(workers, Threads.named("rpc-handler")));

    @Override
    public void provoke() {
        for (int master = 0; master < cluster.masters().size(); master++) {
            cluster.masters().get(master).get(cluster.keyOn(master));
        }
        CountDownLatch ringIsDry = new CountDownLatch(ring * capacity);
        for (int request = 0; request < workers; request++) {
            if (request == ring * capacity) {
                Lab.await("the ring is dry", () -> ringIsDry.getCount() == 0);
            }
            String first = cluster.keyOn(request % ring);
            String second = cluster.keyOn((request + 1) % ring);
            handlers.execute(Threads.job(() -> loadPlayers(first, () -> Lab.meet(ringIsDry), second)));
        }
        Truth.awaitWaiters(workers);
        Truth.mentions("ShardedPipeline");
        if (maxWaitMillis < 0) {
            Truth.verdict("deadlock");
            Truth.allWaitersStuck();
        } else {
            Truth.verdict("timed-deadlock");
        }
    }

    private void loadPlayers(String first, Task meanwhile, String second) throws Exception {
        try (ShardedPipeline pipeline = new ShardedPipeline(cluster)) {
            pipeline.get(first);
            meanwhile.run();
            pipeline.get(second);
        }
    }

    private Node connect(int port) {
        JedisPoolConfig config = Node.config(capacity);
        config.setMaxWaitMillis(maxWaitMillis);
        return Node.open(port, config, Node.READ_TIMEOUT_MILLIS);
    }
}
