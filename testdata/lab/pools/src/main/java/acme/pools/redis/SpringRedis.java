package acme.pools.redis;

import acme.pools.BlockingPool;
import acme.pools.Peek;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.Map;
import lab.Lab;
import lab.Ledger;
import lab.Truth;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;

/**
 * Spring Data Redis on Lettuce. The factory keeps one member for good, as the connection that all threads share,
 * so the ledger counts one loan that no thread holds. A transaction takes a member of its own.
 */
public final class SpringRedis extends BlockingPool<RedisConnection> {
    private static final int SIZE = CAPACITY + 1;

    private final LettuceConnectionFactory factory;
    private final int room;

    @SuppressWarnings("unchecked")
    public SpringRedis(String name) throws ReflectiveOperationException {
        super(name);
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(Lab.HOST, Lab.number("redis.port"));
        server.setPassword(RedisPassword.of(Lab.PASSWORD));
        factory = new LettuceConnectionFactory(
                server, LettucePoolingClientConfiguration.builder().poolConfig(Pool2.config(SIZE)).build());
        factory.afterPropertiesSet();
        giveBack(borrow());

        Map<?, ?> pools = (Map<?, ?>) Peek.at(factory, "connectionProvider.delegate?.pools");
        GenericObjectPool<?> pool = (GenericObjectPool<?>) pools.get(StatefulConnection.class);
        Ledger sharedIn = track(endpoint("redis"), SIZE, pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(pool::getNumWaiters);
        // In 2.0 the shared connection comes from a second pool.
        GenericObjectPool<?> second = (GenericObjectPool<?>) pools.get(StatefulRedisConnection.class);
        if (second != null) {
            sharedIn = Truth.pool(endpoint("redis"), SIZE, second::getNumIdle, second::getNumActive).finding("none");
        }
        sharedIn.got();
        sharedIn.letGo();
        room = SIZE - pool.getNumActive();
    }

    @Override
    public int room() {
        return room;
    }

    @Override
    protected RedisConnection borrow() {
        RedisConnection connection = factory.getConnection();
        connection.multi();
        return connection;
    }

    @Override
    protected void giveBack(RedisConnection connection) {
        connection.discard();
        connection.close();
    }
}
