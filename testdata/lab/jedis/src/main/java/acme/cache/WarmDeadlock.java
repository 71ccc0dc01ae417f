package acme.cache;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** The pipeline locks up by itself in compiled code, whose frames keep only the locals that they still need. */
public final class WarmDeadlock implements Scenario {
    private static final int WORKERS = 24;

    private final Cluster cluster = new Cluster(port -> Node.open(port, Node.config(4), Node.READ_TIMEOUT_MILLIS));
    private final AtomicLong served = new AtomicLong();

    /** Swapped rather than branched on, so that the change of traffic does not undo the compilation. */
    private volatile String[][] batches = {batch(0, 1), batch(1, 2), batch(0, 2)};

    @Override
    public void provoke() {
        Threads.start("rpc-handler", WORKERS, this::serve);
        Lab.await("the code is warm", () -> served.get() > Lab.number("requests"));
        batches = new String[][] {batch(0, 1), batch(1, 2), batch(2, 0)};
        long before;
        do {
            before = served.get();
            Truth.awaitWaiters(WORKERS);
            Lab.pause(1000);
        } while (served.get() != before);
        Truth.verdict("deadlock");
        Truth.mentions("ShardedPipeline");
        Truth.allWaitersStuck();
    }

    private String[] batch(int firstMaster, int secondMaster) {
        return new String[] {cluster.keyOn(firstMaster), cluster.keyOn(secondMaster)};
    }

    private void serve() {
        while (true) {
            loadPlayers(batches[ThreadLocalRandom.current().nextInt(batches.length)]);
            served.incrementAndGet();
        }
    }

    private void loadPlayers(String[] keys) {
        try (ShardedPipeline pipeline = new ShardedPipeline(cluster)) {
            for (String key : keys) {
                pipeline.get(key);
            }
        }
    }
}
