package acme.cache;

import lab.Beans;
import lab.Lab;
import lab.Ledger;
import lab.Truth;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** One Redis server's pool, with its ledger. It uses only what every Jedis from 2.9 on offers. */
final class Node {
    static final int READ_TIMEOUT_MILLIS = 20_000;

    final JedisPool pool;
    final Ledger ledger;

    Node(int port, int capacity, JedisPool pool) {
        this.pool = Beans.put("jedisPool@" + System.identityHashCode(pool), pool);
        ledger = Truth.pool(Lab.HOST + ":" + port, capacity, pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(pool::getNumWaiters);
    }

    /** A pool for the server that the recipe names so. */
    static Node open(String server, int capacity) {
        return open(Lab.number(server + ".port"), config(capacity), READ_TIMEOUT_MILLIS);
    }

    static Node open(int port, JedisPoolConfig config, int readTimeoutMillis) {
        JedisPool pool = new JedisPool(config, Lab.HOST, port, readTimeoutMillis, Lab.PASSWORD);
        return new Node(port, config.getMaxTotal(), pool);
    }

    /** Jedis's defaults, so borrowers wait for ever. */
    static JedisPoolConfig config(int capacity) {
        JedisPoolConfig config = new JedisPoolConfig();
        config.setMaxTotal(capacity);
        config.setMaxIdle(capacity);
        config.setJmxEnabled(false);
        // An eviction run would change the idle count under the ledger's feet.
        config.setTimeBetweenEvictionRunsMillis(-1);
        return config;
    }

    Jedis borrow() {
        ledger.asking();
        Jedis jedis = pool.getResource();
        ledger.got();
        return jedis;
    }

    void giveBack(Jedis jedis) {
        ledger.returned();
        jedis.close();
    }

    /** A well-behaved request. */
    String get(String key) {
        Jedis jedis = borrow();
        try {
            return jedis.get(key);
        } finally {
            giveBack(jedis);
        }
    }
}
