package acme.web;

import java.lang.reflect.Field;
import lab.Lab;
import lab.Ledger;
import lab.Truth;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** Spring Data Redis on a Jedis pool whose borrowers wait for ever, with its ledger. */
final class Redis {
    static final int CAPACITY = 8;

    final StringRedisTemplate template;
    final Ledger ledger;

    Redis() {
        JedisPoolConfig config = new JedisPoolConfig();
        config.setMaxTotal(CAPACITY);
        config.setJmxEnabled(false);
        JedisConnectionFactory factory = new JedisConnectionFactory(config);
        factory.setHostName(Lab.HOST);
        factory.setPort(Lab.number("redis.port"));
        factory.setPassword(Lab.PASSWORD);
        factory.afterPropertiesSet();
        template = new StringRedisTemplate(factory);
        JedisPool pool = poolOf(factory);
        ledger = Truth.pool(Lab.HOST + ":" + factory.getPort(), CAPACITY, pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(pool::getNumWaiters);
    }

    /** A well-behaved request: the template gives the connection back. */
    void ping() {
        ledger.asking();
        template.execute((RedisCallback<String>) connection -> {
            ledger.got();
            return connection.ping();
        });
        ledger.returned();
    }

    /** Goes around the template, so the caller must close the connection. */
    RedisConnection open() {
        ledger.asking();
        RedisConnection connection = template.getConnectionFactory().getConnection();
        ledger.got();
        return connection;
    }

    private static JedisPool poolOf(JedisConnectionFactory factory) {
        try {
            Field field = JedisConnectionFactory.class.getDeclaredField("pool");
            field.setAccessible(true);
            return (JedisPool) field.get(factory);
        } catch (ReflectiveOperationException moved) {
            throw new IllegalStateException(moved);
        }
    }
}
