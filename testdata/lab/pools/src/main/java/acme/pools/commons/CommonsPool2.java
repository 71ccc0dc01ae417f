package acme.pools.commons;

import acme.pools.BlockingPool;
import lab.Lab;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** commons-pool2 by itself. */
public final class CommonsPool2 extends BlockingPool<StringBuilder> {
    private final GenericObjectPool<StringBuilder> pool = new GenericObjectPool<>(new Factory());

    public CommonsPool2(String name) {
        super(name);
        pool.setMaxTotal(CAPACITY);
        track(null, CAPACITY, pool::getNumIdle, pool::getNumActive).waitersCountedBy(pool::getNumWaiters);
    }

    @Override
    protected StringBuilder borrow() throws Exception {
        return pool.borrowObject();
    }

    @Override
    protected void giveBack(StringBuilder member) {
        pool.returnObject(member);
    }

    private static final class Factory extends BasePooledObjectFactory<StringBuilder> {
        @Override
        public StringBuilder create() {
            return new StringBuilder(Lab.PASSWORD);
        }

        @Override
        public PooledObject<StringBuilder> wrap(StringBuilder member) {
            return new DefaultPooledObject<>(member);
        }
    }
}
