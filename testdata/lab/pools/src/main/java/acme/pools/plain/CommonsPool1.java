package acme.pools.plain;

import acme.pools.BlockingPool;
import acme.pools.Peek;
import lab.Lab;
import org.apache.commons.pool.BasePoolableObjectFactory;
import org.apache.commons.pool.impl.GenericObjectPool;

/** commons-pool 1.x by itself, lending objects of the application's own class. 1.5 has no generics. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class CommonsPool1 extends BlockingPool<CommonsPool1.Session> {
    private final GenericObjectPool pool = new GenericObjectPool(new SessionFactory(), CAPACITY);

    public CommonsPool1(String name) {
        super(name);
        track(null, CAPACITY, pool::getNumIdle, pool::getNumActive)
                .waitersCountedBy(Peek.counter(pool, "_allocationQueue"));
    }

    @Override
    protected Session borrow() throws Exception {
        return (Session) pool.borrowObject();
    }

    @Override
    protected void giveBack(Session session) throws Exception {
        session.home.returnObject(session);
    }

    /** A member that knows its way home. */
    public static final class Session {
        final String token = Lab.PASSWORD;
        final GenericObjectPool home;

        Session(GenericObjectPool home) {
            this.home = home;
        }
    }

    private final class SessionFactory extends BasePoolableObjectFactory {
        @Override
        public Object makeObject() {
            return new Session(pool);
        }
    }
}
