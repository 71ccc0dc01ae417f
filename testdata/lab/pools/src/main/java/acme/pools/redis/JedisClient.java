package acme.pools.redis;

import acme.pools.BlockingPool;
import lab.Lab;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** Jedis's plain pool. */
@SuppressWarnings({"deprecation", "unchecked"})
public final class JedisClient extends BlockingPool<Jedis> {
    private final JedisPool pool =
            new JedisPool(Pool2.config(CAPACITY), Lab.HOST, Lab.number("redis.port"), HOUR_MILLIS, Lab.PASSWORD);

    public JedisClient(String name) {
        super(name);
        track(endpoint("redis"), CAPACITY, pool::getNumIdle, pool::getNumActive).waitersCountedBy(pool::getNumWaiters);
    }

    @Override
    protected Jedis borrow() {
        Jedis jedis = pool.getResource();
        jedis.get(Lab.PASSWORD);
        return jedis;
    }

    @Override
    protected void giveBack(Jedis jedis) {
        jedis.close();
    }
}
