package acme.pools.redis;

import acme.pools.BlockingPool;
import acme.pools.Peek;
import java.util.Map;
import lab.Lab;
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
    private final LettuceConnectionFactory factory;

    @SuppressWarnings("unchecked")
    public SpringRedis(String name) throws ReflectiveOperationException {
        super(name);
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(Lab.HOST, Lab.number("redis.port"));
        server.setPassword(RedisPassword.of(Lab.PASSWORD));
        factory = new LettuceConnectionFactory(
                server, LettucePoolingClientConfiguration.builder().poolConfig(Pool2.config(CAPACITY + 1)).build());
        factory.afterPropertiesSet();
        RedisConnection first = factory.getConnection();
        first.ping();
        first.close();

        Map<?, ?> pools = (Map<?, ?>) Peek.at(factory, "connectionProvider.delegate?.pools");
        GenericObjectPool<?> pool = (GenericObjectPool<?>) pools.values().iterator().next();
        track(endpoint("redis"), CAPACITY + 1, pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(pool::getNumWaiters);
        ledger().got();
        ledger().letGo();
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
