package acme.sessions;

import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import lab.Work;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** Two pools with room and waiters that are only busy: one was enlarged, and one is opening a session. */
public final class RoomAndWaiters implements Scenario {
    private final CountDownLatch opening = new CountDownLatch(1);

    @Override
    @SuppressWarnings("unchecked")
    public void provoke() throws Exception {
        // The waiter does not notice the new room, but the holder will wake it.
        Sessions enlarged = new Sessions(Sessions.newPool(2));
        enlarged.pool.setMaxTotal(1);
        Threads.start("holder", () -> work(enlarged));
        enlarged.ledger.await(1, 0);
        Threads.start("passed-over", enlarged::query);
        enlarged.ledger.finding("saturated").await(1, 1);
        enlarged.pool.setMaxTotal(2);

        // The creator waits for a slow server, while the pool's other session has just been lent.
        Sessions growing = new Sessions(new GenericObjectPool<Session>(new SlowSecond(), Sessions.config(2)));
        Threads.start("user", () -> work(growing));
        growing.ledger.await(1, 0);
        Threads.start("creator", growing.pool::borrowObject);
        opening.await();
        Threads.start("behind", growing::query);
        growing.ledger.finding("saturated").waitersCountedBy(() -> 1).await(1, 1);
        Lab.pause(500);
        Truth.verdict("saturated");
    }

    private static void work(Sessions sessions) throws Exception {
        Session session = sessions.borrow();
        Work.compute();
        sessions.giveBack(session);
    }

    private final class SlowSecond extends BasePooledObjectFactory<Session> {
        private boolean hasOne;

        @Override
        public Session create() {
            if (hasOne) {
                opening.countDown();
                Lab.pause(3_600_000);
            }
            hasOne = true;
            return new Session();
        }

        @Override
        public PooledObject<Session> wrap(Session session) {
            return new DefaultPooledObject<>(session);
        }
    }
}
