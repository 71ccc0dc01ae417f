package acme.rpc;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Ledger;
import lab.Scenario;
import lab.Truth;
import org.apache.dubbo.rpc.RpcContext;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** Sleeping holders take the pool, their waiters take the other threads, and Dubbo reports its executor exhausted. */
public final class SleepingHolders implements Scenario {
    private final int capacity = Lab.number("capacity");
    private final int threads = Lab.number("threads");

    @Override
    public void provoke() throws Exception {
        int port = Lab.number("redis.port");
        JedisPoolConfig config = new JedisPoolConfig();
        config.setMaxTotal(capacity);
        config.setJmxEnabled(false);
        JedisPool pool = new JedisPool(config, Lab.HOST, port, 20_000, Lab.PASSWORD);
        Ledger ledger = Truth.pool(Lab.HOST + ":" + port, capacity, pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(pool::getNumWaiters);
        Payments payments = LoopbackDubbo.serve(new RetryingPayments(pool, ledger), threads);
        for (int order = 1; order <= threads; order++) {
            payments.confirm("order-" + order);
            ledger.await(Math.min(order, capacity), Math.max(order - capacity, 0));
        }
        Lab.check(refusalBy(payments).contains("exhausted"), "Dubbo did not report its threads exhausted");
        Truth.verdict("holder-sleeping");
        Truth.mentions("awaitReceipt");
    }

    private static String refusalBy(Payments payments) throws Exception {
        try {
            payments.confirm("one-too-many");
            RpcContext.getContext().getFuture().get(1, TimeUnit.MINUTES);
            return "no refusal";
        } catch (ExecutionException refused) {
            return refused.getMessage();
        }
    }
}
