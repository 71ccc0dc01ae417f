package acme.sessions;

import lab.Beans;
import lab.Ledger;
import lab.Truth;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** A commons-pool2 pool whose borrowers wait for ever. */
public final class Sessions implements Lender {
    final GenericObjectPool<Session> pool;
    final Ledger ledger;

    public Sessions(int capacity) {
        this(newPool(capacity));
    }

    Sessions(GenericObjectPool<Session> pool) {
        this.pool = Beans.put("sessions@" + System.identityHashCode(pool), pool);
        ledger = Truth.pool(null, pool.getMaxTotal(), pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(pool::getNumWaiters);
    }

    @SuppressWarnings("unchecked")
    static GenericObjectPool<Session> newPool(int capacity) {
        return new GenericObjectPool<Session>(new Factory(), config(capacity));
    }

    /** Raw, because the class has a type parameter only from 2.6 on. */
    @SuppressWarnings("rawtypes")
    static GenericObjectPoolConfig config(int capacity) {
        GenericObjectPoolConfig config = new GenericObjectPoolConfig();
        config.setMaxTotal(capacity);
        config.setMaxIdle(capacity);
        config.setJmxEnabled(false);
        return config;
    }

    @Override
    public Session borrow() throws Exception {
        ledger.asking();
        Session session = pool.borrowObject();
        ledger.got();
        return session;
    }

    @Override
    public void giveBack(Session session) {
        ledger.returned();
        pool.returnObject(session);
    }

    /** A well-behaved request. */
    void query() throws Exception {
        Session session = borrow();
        session.use();
        giveBack(session);
    }

    static final class Factory extends BasePooledObjectFactory<Session> {
        @Override
        public Session create() {
            return new Session();
        }

        @Override
        public PooledObject<Session> wrap(Session session) {
            return new DefaultPooledObject<>(session);
        }
    }
}
