package acme.rpc;

import lab.Ledger;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** Its flaw: it keeps its connection while it sleeps between attempts. */
public final class RetryingPayments implements Payments {
    private static final long BACK_OFF_MILLIS = 300_000;

    private final JedisPool pool;
    private final Ledger ledger;

    RetryingPayments(JedisPool pool, Ledger ledger) {
        this.pool = pool;
        this.ledger = ledger;
    }

    @Override
    public void confirm(String order) {
        ledger.asking();
        try (Jedis jedis = pool.getResource()) {
            ledger.got();
            awaitReceipt(jedis, order);
            ledger.returned();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static void awaitReceipt(Jedis jedis, String order) throws InterruptedException {
        while (!jedis.exists("receipt:" + order)) {
            Thread.sleep(BACK_OFF_MILLIS);
        }
    }
}
