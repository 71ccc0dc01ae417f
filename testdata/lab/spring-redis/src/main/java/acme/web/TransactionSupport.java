package acme.web;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Traffic;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.JedisPoolConfig;

/** Each thread that uses the template keeps a connection, so the first few take the whole pool. */
public final class TransactionSupport implements Scenario {
    private static final int CAPACITY = 4;

    @Override
    public void provoke() throws Exception {
        JedisPoolConfig pool = new JedisPoolConfig();
        pool.setMaxTotal(CAPACITY);
        JedisConnectionFactory factory = new JedisConnectionFactory(pool);
        factory.setHostName(Lab.HOST);
        factory.setPort(Lab.number("redis.port"));
        factory.setPassword(Lab.PASSWORD);
        factory.afterPropertiesSet();
        StringRedisTemplate template = Beans.put("redis", new StringRedisTemplate(factory));
        template.setEnableTransactionSupport(Lab.flag("transaction-support"));

        ExecutorService jobs = Executors.newFixedThreadPool(CAPACITY, Threads.named("job"));
        for (int job = 0; job < CAPACITY; job++) {
            jobs.submit(() -> template.hasKey("stock")).get();
        }
        Traffic.start("worker", 3, () -> template.hasKey("stock"));
    }
}
