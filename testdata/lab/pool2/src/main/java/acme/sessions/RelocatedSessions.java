package acme.sessions;

import lab.Ledger;
import lab.Truth;
import org.apache.tomcat.dbcp.pool2.PooledObject;
import org.apache.tomcat.dbcp.pool2.PooledObjectFactory;
import org.apache.tomcat.dbcp.pool2.impl.DefaultPooledObject;
import org.apache.tomcat.dbcp.pool2.impl.GenericObjectPool;
import org.apache.tomcat.dbcp.pool2.impl.GenericObjectPoolConfig;

/** {@link Sessions} on the copy of commons-pool2 that Tomcat ships under its own package. */
final class RelocatedSessions implements Lender {
    private final GenericObjectPool<Session> pool;
    private final Ledger ledger;

    RelocatedSessions(int capacity) {
        GenericObjectPoolConfig<Session> config = new GenericObjectPoolConfig<>();
        config.setMaxTotal(capacity);
        config.setJmxEnabled(false);
        pool = new GenericObjectPool<>(new Factory(), config);
        ledger = Truth.pool(null, capacity, pool::getNumIdle, pool::getNumActive).waitersCountedBy(pool::getNumWaiters);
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

    private static final class Factory implements PooledObjectFactory<Session> {
        @Override
        public PooledObject<Session> makeObject() {
            return new DefaultPooledObject<>(new Session());
        }

        @Override
        public boolean validateObject(PooledObject<Session> session) {
            return true;
        }

        @Override
        public void activateObject(PooledObject<Session> session) {}

        @Override
        public void passivateObject(PooledObject<Session> session) {}

        @Override
        public void destroyObject(PooledObject<Session> session) {}
    }
}
