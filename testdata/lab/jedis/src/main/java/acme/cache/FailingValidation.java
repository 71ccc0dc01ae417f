package acme.cache;

import lab.Lab;
import lab.Scenario;
import lab.Truth;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.exceptions.JedisException;

/** Redis cannot save, so it answers PING with MISCONF and every connection fails testOnBorrow. It may then recover. */
public final class FailingValidation implements Scenario {
    private final Node cache = connect();

    @Override
    public void provoke() throws Exception {
        serve(50);
        Lab.collectGarbage();
        Lab.request("redis.break-disk");
        for (int request = 0; request < 200; request++) {
            Lab.check(isRefused(), "a borrow succeeded in spite of the broken disk");
        }
        if (Lab.flag("recovers")) {
            Lab.request("redis.mend-disk");
            serve(50);
            Truth.verdict("healthy");
        } else {
            Truth.verdict("validation-failing");
        }
        if (Lab.flag("error-in-dump")) {
            Truth.mentions("MISCONF");
        }
    }

    private void serve(int requests) {
        for (int request = 0; request < requests; request++) {
            cache.get("greeting");
        }
    }

    private boolean isRefused() {
        try {
            cache.get("greeting");
            return false;
        } catch (JedisException noResource) {
            cache.ledger.notWaiting();
            return true;
        }
    }

    private static Node connect() {
        JedisPoolConfig config = Node.config(20);
        config.setTestOnBorrow(true);
        return Node.open(Lab.number("redis.port"), config, Node.READ_TIMEOUT_MILLIS);
    }
}
