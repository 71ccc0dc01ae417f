package acme.pools.async;

import acme.pools.AsyncPool;
import acme.pools.Counter;
import acme.pools.Peek;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import lab.Lab;
import org.redisson.Redisson;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.redisson.config.SingleServerConfig;

/** Redisson, where each blocking take keeps a connection until an item arrives. */
public class RedissonQueue extends AsyncPool {
    private final RedissonClient client;
    private final Object holder;

    public RedissonQueue(String name) throws ReflectiveOperationException {
        this(name, HOUR_MILLIS);
    }

    // Version 4 moved the password, and still takes it here. The subclass has no state for `track` to miss.
    @SuppressWarnings({"deprecation", "this-escape"})
    RedissonQueue(String name, int timeoutMillis) throws ReflectiveOperationException {
        super(name);
        Config config = new Config().setCodec(StringCodec.INSTANCE).setNettyThreads(2).setThreads(2);
        SingleServerConfig server = config.useSingleServer()
                .setAddress("redis://" + endpoint("redis"))
                .setPassword(Lab.PASSWORD)
                .setConnectionPoolSize(CAPACITY)
                .setConnectionMinimumIdleSize(CAPACITY)
                .setTimeout(timeoutMillis);
        retryAfterAnHour(server);
        client = Redisson.create(config);
        holder = Peek.at(client, "connectionManager.masterSlaveEntry.masterEntry.connectionsHolder?");
        Counter all = Peek.counter(holder, "allConnections");
        Counter idle = Peek.counter(holder, "freeConnections");
        track(endpoint("redis"), CAPACITY, idle, () -> all.read() - idle.read());
    }

    /** The delay was a number before it became a strategy. */
    private static void retryAfterAnHour(SingleServerConfig server) throws ReflectiveOperationException {
        try {
            Class<?> constant = Class.forName("org.redisson.config.ConstantDelay");
            Object delay = constant.getConstructor(Duration.class).newInstance(Duration.ofMillis(HOUR_MILLIS));
            Class<?> strategy = Class.forName("org.redisson.config.DelayStrategy");
            SingleServerConfig.class.getMethod("setRetryDelay", strategy).invoke(server, delay);
        } catch (ClassNotFoundException old) {
            SingleServerConfig.class.getMethod("setRetryInterval", int.class).invoke(server, HOUR_MILLIS);
        }
    }

    @Override
    protected CompletionStage<?> quick() {
        return client.getBucket(Lab.PASSWORD).getAsync();
    }

    /** In a pool of fewer than ten, only a batch keeps its connection until the answer. */
    @Override
    protected void slow() throws IOException {
        Lab.request("redis.freeze");
        RBatch batch = client.createBatch();
        batch.getBucket(name).getAsync();
        batch.executeAsync();
    }

    @Override
    protected void sendUnanswered() throws IOException {
        Lab.request("redis.freeze");
        for (int request = 0; request < 5 * CAPACITY; request++) {
            quick();
        }
    }

    @Override
    protected void listen() {
        client.getBlockingQueue(name).takeAsync();
    }

    /** A batch that is queued on the server has its own connection until it is executed. */
    @Override
    protected void leak() {
        BatchOptions queued = BatchOptions.defaults().executionMode(BatchOptions.ExecutionMode.REDIS_WRITE_ATOMIC);
        client.createBatch(queued).getBucket(name).setAsync(Lab.PASSWORD);
    }

    @Override
    protected int pending() throws Exception {
        return Peek.counter(holder, "freeConnectionsCounter.queueSize()").read();
    }
}
