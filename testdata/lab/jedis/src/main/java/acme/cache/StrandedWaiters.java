package acme.cache;

import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Connections break while the server refuses new ones. The pool's one attempt to replace each fails, and it never
 * tries again, so the waiters sleep on beside an empty pool after the server is back.
 */
public final class StrandedWaiters implements Scenario {
    private static final int WAITERS = 6;

    private final Node cache = Node.open("redis", 2);

    @Override
    public void provoke() {
        Jedis first = cache.borrow();
        Jedis second = cache.borrow();
        Threads.start("request", WAITERS, () -> cache.get("greeting"));
        cache.ledger.await(2, WAITERS);
        try (Jedis operator = new Jedis(Lab.HOST, Lab.number("redis.port"))) {
            operator.auth(Lab.PASSWORD);
            operator.configSet("maxclients", "1");
            operator.configSet("timeout", "1");
            Lab.await("the server drops both", () -> operator.info("clients").contains("connected_clients:1\r"));
            failRequest(first);
            failRequest(second);
            operator.configSet("maxclients", "100");
        }
        cache.ledger.await(0, WAITERS);
        Truth.verdict("stranded-waiters");
        // A new borrower would open a connection, and wake them by returning it.
        Truth.stuckIsDebatable();
    }

    private void failRequest(Jedis jedis) {
        Lab.check(fails(jedis::ping), "the connection outlived the outage");
        Lab.check(fails(() -> cache.giveBack(jedis)), "the pool replaced a connection during the outage");
    }

    private static boolean fails(Runnable action) {
        try {
            action.run();
            return false;
        } catch (JedisException expected) {
            return true;
        }
    }
}
