package acme.pools.async;

import acme.pools.AsyncPool;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.support.AsyncConnectionPoolSupport;
import io.lettuce.core.support.BoundedAsyncPool;
import io.lettuce.core.support.BoundedPoolConfig;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import lab.Lab;

/** Lettuce's asynchronous pool. It has no queue: once it is dry, requests fail at once. */
public final class LettuceBounded extends AsyncPool {
    private final RedisClient client = RedisClient.create();
    private final BoundedAsyncPool<StatefulRedisConnection<String, String>> pool;

    public LettuceBounded(String name) {
        super(name);
        RedisURI uri = RedisURI.create("redis://:" + Lab.PASSWORD + "@" + endpoint("redis"));
        uri.setTimeout(Duration.ofMillis(HOUR_MILLIS));
        pool = AsyncConnectionPoolSupport.createBoundedObjectPool(
                () -> client.connectAsync(StringCodec.UTF8, uri), BoundedPoolConfig.builder().maxTotal(CAPACITY).build());
        track(endpoint("redis"), CAPACITY, pool::getIdle, () -> pool.getObjectCount() - pool.getIdle());
    }

    @Override
    protected boolean queues() {
        return false;
    }

    @Override
    protected CompletionStage<?> quick() {
        return send(redis -> redis.get(Lab.PASSWORD));
    }

    /** WAIT never returns, since the server has no replica. */
    @Override
    protected void slow() {
        send(redis -> redis.waitForReplication(1, 0));
    }

    @Override
    protected void listen() {
        send(redis -> redis.blpop(0, name));
    }

    @Override
    protected void leak() throws Exception {
        pool.acquire().get().sync().get(Lab.PASSWORD);
    }

    private <T> CompletionStage<T> send(Function<RedisAsyncCommands<String, String>, CompletionStage<T>> command) {
        return pool.acquire().thenCompose(connection ->
                command.apply(connection.async()).whenComplete((answer, error) -> pool.release(connection)));
    }

    @Override
    protected int pending() {
        return 0;
    }
}
