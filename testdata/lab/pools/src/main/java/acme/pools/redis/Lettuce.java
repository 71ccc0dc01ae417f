package acme.pools.redis;

import acme.pools.BlockingPool;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.time.Duration;
import lab.Lab;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** Lettuce's own pool support, which lends a proxy for each member. */
public final class Lettuce extends BlockingPool<StatefulRedisConnection<String, String>> {
    private final RedisClient client = RedisClient.create("redis://:" + Lab.PASSWORD + "@" + endpoint("redis"));
    private final GenericObjectPool<StatefulRedisConnection<String, String>> pool;

    @SuppressWarnings("unchecked")
    public Lettuce(String name) {
        super(name);
        pool = ConnectionPoolSupport.createGenericObjectPool(() -> client.connect(), Pool2.config(CAPACITY));
        track(endpoint("redis"), CAPACITY, pool::getNumIdle, pool::getNumActive).waitersCountedBy(pool::getNumWaiters);
    }

    @Override
    protected StatefulRedisConnection<String, String> borrow() throws Exception {
        StatefulRedisConnection<String, String> connection = pool.borrowObject();
        connection.sync().get(Lab.PASSWORD);
        return connection;
    }

    /** WAIT never returns, since the server has no replica. */
    @Override
    public void callSilentPeer() throws Exception {
        try (StatefulRedisConnection<String, String> connection = borrow()) {
            ledger().got();
            connection.setTimeout(Duration.ofMillis(HOUR_MILLIS));
            connection.sync().waitForReplication(1, 0);
        }
    }

    @Override
    protected void giveBack(StatefulRedisConnection<String, String> connection) {
        connection.close();
    }
}
