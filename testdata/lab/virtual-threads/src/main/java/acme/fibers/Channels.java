package acme.fibers;

import lab.Ledger;
import lab.Truth;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** A commons-pool2 pool whose borrowers wait for ever, with its ledger. */
final class Channels {
    final Ledger ledger;
    private final GenericObjectPool<Channel> pool;

    Channels(int capacity) {
        var config = new GenericObjectPoolConfig<Channel>();
        config.setMaxTotal(capacity);
        config.setJmxEnabled(false);
        pool = new GenericObjectPool<>(new Factory(), config);
        ledger = Truth.pool(null, capacity, pool::getNumIdle, pool::getNumActive).waitersCountedBy(pool::getNumWaiters);
    }

    Channel borrow() throws Exception {
        ledger.asking();
        Channel channel = pool.borrowObject();
        ledger.got();
        return channel;
    }

    void giveBack(Channel channel) {
        ledger.returned();
        pool.returnObject(channel);
    }

    /** A well-behaved request. */
    void send() throws Exception {
        giveBack(borrow());
    }

    static final class Channel {}

    private static final class Factory extends BasePooledObjectFactory<Channel> {
        @Override
        public Channel create() {
            return new Channel();
        }

        @Override
        public PooledObject<Channel> wrap(Channel channel) {
            return new DefaultPooledObject<>(channel);
        }
    }
}
