package acme.cache;

import java.util.HashMap;
import java.util.Map;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** An in-house cluster pipeline. Its flaw: it keeps each node's connection while it asks for the next. */
final class ShardedPipeline implements AutoCloseable {
    private final Cluster cluster;
    private final Map<JedisPool, Jedis> connectionsByPool = new HashMap<>();

    ShardedPipeline(Cluster cluster) {
        this.cluster = cluster;
    }

    String get(String key) {
        return connectionFor(key).get(key);
    }

    private Jedis connectionFor(String key) {
        Node master = cluster.masterOf(key);
        Jedis jedis = connectionsByPool.get(master.pool);
        if (jedis == null) {
            master.ledger.asking();
            jedis = master.pool.getResource();
            master.ledger.got();
            connectionsByPool.put(master.pool, jedis);
        }
        return jedis;
    }

    @Override
    public void close() {
        for (Node master : cluster.masters()) {
            Jedis jedis = connectionsByPool.remove(master.pool);
            if (jedis != null) {
                master.giveBack(jedis);
            }
        }
    }
}
