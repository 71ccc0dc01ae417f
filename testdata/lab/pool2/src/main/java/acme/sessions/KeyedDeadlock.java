package acme.sessions;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Ledger;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;

/** Two holders of each of two keys ask for the other key. The options decide which limit stops them. */
public final class KeyedDeadlock implements Scenario {
    private final GenericKeyedObjectPool<String, Session> pool = newPool();
    private final Map<String, Ledger> ledgers = new HashMap<>();

    @Override
    public void provoke() {
        openLedger("east");
        openLedger("west");
        CountDownLatch allHold = new CountDownLatch(4);
        Threads.start("eastbound", 2, () -> copy("west", allHold, "east"));
        Threads.start("westbound", 2, () -> copy("east", allHold, "west"));
        Truth.awaitWaiters(4);
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private void copy(String from, CountDownLatch allHold, String to) throws Exception {
        Session source = borrow(from);
        Lab.meet(allHold);
        pool.returnObject(to, borrow(to));
        pool.returnObject(from, source);
    }

    private Session borrow(String key) throws Exception {
        ledgers.get(key).asking();
        Session session = pool.borrowObject(key);
        ledgers.get(key).got();
        return session;
    }

    private void openLedger(String key) {
        int capacity = pool.getMaxTotalPerKey();
        Ledger ledger = Truth.pool(null, capacity, () -> pool.getNumIdle(key), () -> pool.getNumActive(key));
        ledgers.put(key, ledger.waitersCountedBy(() -> pool.getNumWaitersByKey().getOrDefault(key, 0)));
    }

    @SuppressWarnings({"rawtypes", "unchecked"})
    private static GenericKeyedObjectPool<String, Session> newPool() {
        GenericKeyedObjectPoolConfig config = new GenericKeyedObjectPoolConfig();
        config.setMaxTotal(Lab.number("max-total"));
        config.setMaxTotalPerKey(Lab.number("max-per-key"));
        config.setJmxEnabled(false);
        return new GenericKeyedObjectPool<String, Session>(new Factory(), config);
    }

    private static final class Factory extends BaseKeyedPooledObjectFactory<String, Session> {
        @Override
        public Session create(String key) {
            return new Session();
        }

        @Override
        public PooledObject<Session> wrap(Session session) {
            return new DefaultPooledObject<>(session);
        }
    }
}
